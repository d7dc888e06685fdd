#include "review/diff.h"

#include <stdio.h>

#include "base/file.h"
#include "base/progress.h"
#include "cmd/command.h"

static Status run(const Arguments *arguments)
{
    Error err;
    if (!arguments->operand)
        return give_up(&(Error){
            .message = "name the locks to compare, as in: dsrecipe diff <(git show main:recipe.lock) recipe.lock"});
    const Recipe *cell = arguments->cell ? open_recipe(arguments, &err) : NULL;
    const char *own = cell ? lock_path_of(cell) : lock_path_for(arguments->file);
    const Lock *old = cell || !arguments->cell ? open_lock_alone(arguments->operand, &err) : NULL,
               *new = old ? open_lock_alone(arguments->second_operand ?: own, &err) : NULL;
    if (!new)
        return give_up(&err);
    if (!arguments->second_operand && file_exists(arguments->file) && !open_lock(arguments, &err))
        progress("note: %s", err.message);
    const char *text = (arguments->markdown ? diff_markdown : diff_text)(old, new);
    fputs(*text ? text : "The two locks install the same.\n", stdout);
    return *text ? STATUS_NO : STATUS_YES;
}

static const Flag flags[] = {SWITCH("markdown", markdown, "print Markdown, for a pull request"), {0}};

const Command diff_command = {"diff", "Explain how two locks differ. NEW is the recipe's if left out.", "OLD [NEW]",
                              flags, run};
