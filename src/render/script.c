/* bootstrap.sh: all the steps in one file, for a machine that is already running. */
#include "base/sha256.h"
#include "render/quote.h"
#include "render/render.h"
#include "render/template.h"

enum { KEY_DIGITS = 16 };

/* A step is run again when it, or any before it, has changed. */
static const char *step_key(const Step *step, const char *previous_key)
{
    Buffer inputs = {0};
    buffer_printf(&inputs, "%s\n%s\n", previous_key, quote_shell_words(step->command));
    vec_each (file, step->files)
        buffer_add(&inputs, file->text);
    return slice(sha256_hex(buffer_text(&inputs)), KEY_DIGITS);
}

static bool render_script(const Plan *plan, Files *files, Error *err)
{
    const LockedStack *stack = &plan->lock->stack;
    json_t *steps = json_array(), *texts = json_array();
    Files inside = {0};
    files_add(&inside, plan->library);
    const char *key = plan->library.text;
    vec_each (step, plan->steps) {
        key = step_key(step, key);
        json_array_append_new(steps, json_pack("{s:s, s:s, s:s, s:o}", "name", step->name, "key", key, "title",
                                               step->title, "command", json_strings(step->command)));
        vec_each (file, step->files)
            files_add(&inside, *file);
    }
    vec_each (file, inside)
        json_array_append_new(texts, json_pack("{s:s, s:s}", "name", file->name, "text", file->text));

    json_t *values = json_pack("{s:s, s:s, s:s, s:o, s:o}", "summary", plan->summary, "name", stack->name, "machine",
                               format("%s on %s", stack->distro, stack->arch), "steps", steps, "files", texts);
    const char *text = template_render("script/bootstrap.sh.in", values, err);
    if (text)
        files_add(files, (File){"bootstrap.sh", marked(text)});
    return text;
}

const Target script_target = {"script", render_script, {"bootstrap.sh"}};
