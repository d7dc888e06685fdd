#include "explain/advice.h"

#include "base/quote.h"

static const char *filled(const char *wording, const Knowledge *knowledge, bool is_command);

/* A value comes from outside. In a command it is one word, and never an option. */
static const char *filling(const Clue *clue, const Knowledge *knowledge, bool is_command)
{
    vec_each (wording, clue->phrase) {
        const char *phrase =
            condition_holds(knowledge, &wording->condition) ? filled(wording->say, knowledge, is_command) : NULL;
        if (phrase)
            return phrase;
    }
    const char *value = known(knowledge, clue->fact.id);
    return !value || !is_command ? value : *value == '-' ? NULL : quote_shell(value);
}

/* NULL if a hole has no value. */
static const char *filled(const char *wording, const Knowledge *knowledge, bool is_command)
{
    Buffer text = {0};
    for (const char *open; (open = strchr(wording, '{')); wording = strchr(open, '}') + 1) {
        const char *value = filling(lore_clue(knowledge->lore, before(open + 1, "}")), knowledge, is_command);
        if (!value)
            return NULL;
        buffer_append(&text, wording, (size_t)(open - wording));
        buffer_add(&text, value);
    }
    buffer_add(&text, wording);
    return json_string_value(json_printable(buffer_text(&text)));
}

/* The last one always fits. */
static Wording first_that_fits(Wordings wordings, const Knowledge *knowledge)
{
    Wording fit = {0};
    vec_each (wording, wordings) {
        if (!condition_holds(knowledge, &wording->condition))
            continue;
        fit.say = filled(wording->say, knowledge, false);
        fit.run = fit.say && wording->run ? filled(wording->run, knowledge, true) : NULL;
        if (fit.say && (fit.run || !wording->run))
            break;
    }
    return fit;
}

Advice advice_for(const KnownCause *cause, const Knowledge *knowledge)
{
    Wording fix = first_that_fits(cause->fix, knowledge);
    return (Advice){cause, first_that_fits(cause->cause, knowledge).say, fix.say, .command = fix.run};
}

Advices without_repeats(Advices all)
{
    Advices firsts = {0};
    vec_each (advice, all) {
        bool is_first = true;
        vec_each (earlier, firsts)
            is_first &= earlier->known != advice->known;
        if (is_first)
            vec_push(&firsts, *advice);
    }
    return firsts;
}

Advices root_causes(Advices all)
{
    Advices roots = {0};
    vec_each (advice, all) {
        bool is_root = true;
        vec_each (other, all)
            is_root &= !strings_have(other->known->explains, advice->known->fact.id);
        if (is_root)
            vec_push(&roots, *advice);
    }
    return without_repeats(roots);
}

json_t *advices_json(Advices advices)
{
    json_t *array = json_array();
    vec_each (advice, advices) {
        const char *fix = advice->command ? format("%s Run: %s", advice->fix, advice->command) : advice->fix;
        json_t *line = advice->line.number ? json_integer(advice->line.number) : json_null();
        json_array_append(array, json_pack("{s:s, s:s, s:s, s:s?, s:o, s:s?, s:b, s:b}", "id", advice->known->fact.id,
                                           "cause", advice->cause, "fix", fix, "command", advice->command, "line", line,
                                           "quote", advice->line.text, "needs_host", advice->known->needs_host, "sure",
                                           !advice->is_guess));
    }
    return array;
}

const char *advice_text(const Advice *advice)
{
    Buffer text = {0};
    buffer_printf(&text, "%s%s (%s)\n", advice->known->fact.id, advice->is_guess ? ", most likely" : "",
                  advice->known->needs_host ? "needs the host's owner, or another host" : "you can fix this");
    if (advice->line.number)
        buffer_printf(&text, "  line %ld: %s\n", advice->line.number, advice->line.text);
    buffer_printf(&text, "  cause: %s\n  fix: %s\n", advice->cause, advice->fix);
    if (advice->command)
        buffer_printf(&text, "      %s\n", advice->command);
    return buffer_text(&text);
}
