#include "cmd/command.h"
#include "recipe/schema.h"
#include "render/template.h"

#define RECIPE_TOPIC "recipe"

enum { WIDTH = 100 };

const char *usage_text(void)
{
    Buffer text = {0};
    buffer_add(&text, "usage: dsrecipe COMMAND [FLAG...]\n\n"
                      "Pins a DeepSpeed environment that works, and renders the files that build it.\n\nCommands:\n");
    for (const Command *const *command = commands; *command; command++)
        buffer_printf(&text, "  %-12s %s\n", (*command)->name, (*command)->summary);
    buffer_add(&text,
               "\nExamples:\n  dsrecipe lock && dsrecipe render\n  dsrecipe lock --help\n  dsrecipe help recipe\n\n"
               "Exit status: 0 yes, 1 no (a conflict, a stale lock, a failed check), 2 could not answer.\n");
    return buffer_text(&text);
}

static const char *synopsis_of(const Command *command)
{
    return format("dsrecipe %s%s [FLAG...]", command->name, command->operand ? format(" [%s]", command->operand) : "");
}

static const char *spelling_of(const Flag *flag)
{
    return trimmed(
        format("%s--%s %s", flag->letter ? format("-%c, ", flag->letter) : "", flag->name, flag->placeholder ?: ""));
}

static const char *wrapped(const char *paragraph)
{
    Buffer text = {0};
    Strings words = split(paragraph, " ");
    size_t line_start = 0;
    vec_each (word, words) {
        bool is_full = text.len - line_start + 1 + strlen(*word) > WIDTH;
        buffer_add(&text, !text.len ? "" : is_full ? "\n" : " ");
        line_start = is_full ? text.len : line_start;
        buffer_add(&text, *word);
    }
    return buffer_text(&text);
}

static const char *command_text(const Command *command)
{
    Buffer text = {0};
    buffer_printf(&text, "usage: %s\n\n%s\n\n%s\n\nFlags:\n", synopsis_of(command), command->summary,
                  wrapped(command->details));
    Flags flags = flags_of(command);
    vec_each (flag, flags)
        buffer_printf(&text, "  %-28s %s\n", format("%s%s", flag->letter ? "" : "    ", spelling_of(flag)), flag->help);
    buffer_printf(&text, "\nExamples:\n  %s\n", join(strings_from(command->examples), "\n  "));
    return buffer_text(&text);
}

static const char *keys_text(void)
{
    Buffer text = {0};
    buffer_add(&text, "A recipe is one YAML map, and every key is optional. A dot stands for nesting.\n\n");
    const json_t *keys = recipe_key_help(), *key;
    size_t index;
    json_array_foreach (keys, index, key)
        buffer_printf(&text, "  %-26s %s\n", json_text_at(key, "name"), json_text_at(key, "help"));
    return buffer_text(&text);
}

static json_t *command_json(const Command *command)
{
    json_t *rows = json_array(), *examples = json_array();
    Flags flags = flags_of(command);
    vec_each (flag, flags)
        json_array_append_new(rows, json_pack("{s:s, s:s}", "spelling", spelling_of(flag), "help", flag->help));
    for (const char *const *example = command->examples; *example; example++)
        json_array_append_new(examples, json_pack("{s:s}", "example", *example));
    return json_pack("{s:s, s:s, s:s, s:s, s:o, s:o}", "name", command->name, "summary", command->summary, "details",
                     command->details, "synopsis", synopsis_of(command), "flags", rows, "examples", examples);
}

static const char *man_page(const Command *command, bool is_recipe, Error *err)
{
    json_t *all = json_array(), *values = command ? command_json(command) : json_object();
    for (const Command *const *each = commands; *each; each++)
        json_array_append_new(all, command_json(*each));
    json_object_update(values,
                       json_pack("{s:s, s:o, s:o}", "version", VERSION, "commands", all, "keys", recipe_key_help()));
    return template_render(is_recipe ? "man/recipe.5.in"
                           : command ? "man/command.1.in"
                                     : "man/dsrecipe.1.in",
                           values, err);
}

static bool run(const Arguments *arguments, Error *err)
{
    bool is_recipe = same(arguments->operand, RECIPE_TOPIC);
    const Command *command = NULL;
    if (arguments->operand && !is_recipe && !(command = command_find(arguments->operand, err)))
        return false;
    const char *text = arguments->man ? man_page(command, is_recipe, err)
                       : is_recipe    ? keys_text()
                       : command      ? command_text(command)
                                      : usage_text();
    print_text(stdout, text ?: "");
    return text;
}

static Strings topics(const Catalog *catalog)
{
    (void)catalog;
    Strings names = command_names();
    vec_push(&names, RECIPE_TOPIC);
    return names;
}

static const Flag flags[] = {SWITCH("man", man, "print it as a man page"), {0}};

const Command help_command = {
    .name = "help",
    .summary = "Describe a command, or the keys of a recipe.",
    .details = "The topic is a command's name, or recipe. The man pages have the same text.",
    .examples = {"dsrecipe help build", "dsrecipe help recipe"},
    .operand = "TOPIC",
    .operand_values = topics,
    .flags = flags,
    .run = run,
};
