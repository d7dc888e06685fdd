#include "pyspec/marker.h"

#include "base/caps.h"
#include "pyspec/range.h"

typedef struct {
    const char *at;
    MarkerTarget target;
    bool is_lost;
} Marker;

static bool take(Marker *marker, const char *token)
{
    marker->at += strspn(marker->at, BLANKS);
    bool is_there = starts_with(marker->at, token);
    marker->at += is_there ? strlen(token) : 0;
    return is_there;
}

/* A quoted text, or a variable's value. NULL where that is not known. */
static const char *read_operand(Marker *marker)
{
    const char *quote = take(marker, "'") ? "'" : take(marker, "\"") ? "\"" : NULL;
    const char *word = quote ? before(marker->at, quote) : slice(marker->at, strspn(marker->at, LOWER "_."));
    marker->at += strlen(word);
    marker->is_lost |= quote ? !take(marker, quote) : !*word;
    const Node *value = node_get(marker->target.variables, word);
    return quote ? word : value ? value->text : same(word, "platform_machine") ? marker->target.machine : NULL;
}

static Applies compare_python(Marker *marker)
{
    marker->at += strspn(marker->at, BLANKS);
    const char *sign = slice(marker->at, strspn(marker->at, "<>=!~"));
    marker->at += strlen(sign);
    const char *version = read_operand(marker);
    Range range;
    if (!marker->target.python.length || !*sign || !version || !range_parse(format("%s%s", sign, version), &range))
        return PERHAPS;
    return range_admits(range, marker->target.python) ? ALWAYS : NEVER;
}

static Applies read_comparison(Marker *marker)
{
    if (take(marker, "python_version") || take(marker, "python_full_version"))
        return compare_python(marker);
    const char *left = read_operand(marker);
    bool is_negated = take(marker, "not"), is_within = take(marker, "in");
    const char *sign = slice(marker->at, strspn(marker->at, "<>=!~"));
    marker->at += strlen(sign);
    const char *right = read_operand(marker);
    if (!left || !right || !(is_within || same(sign, "==") || same(sign, "!=")))
        return PERHAPS;
    bool holds = is_within ? strstr(right, left) != NULL : same(left, right);
    return holds == (is_negated || same(sign, "!=")) ? NEVER : ALWAYS;
}

static Applies read_alternatives(Marker *marker, int depth)
{
    Applies any = NEVER;
    do {
        Applies all = ALWAYS;
        do {
            bool is_nested = depth < MAX_NESTING && take(marker, "(");
            Applies one = is_nested ? read_alternatives(marker, depth + 1) : read_comparison(marker);
            marker->is_lost |= is_nested && !take(marker, ")");
            all = one < all ? one : all;
        } while (take(marker, "and"));
        any = all > any ? all : any;
    } while (take(marker, "or"));
    return any;
}

Applies requirement_applies(const char *requirement, MarkerTarget target)
{
    const char *semicolon = strchr(requirement, ';');
    if (!semicolon)
        return ALWAYS;
    Marker marker = {.at = semicolon + 1, .target = target};
    Applies applies = read_alternatives(&marker, 0);
    return marker.is_lost || *marker.at ? PERHAPS : applies;
}
