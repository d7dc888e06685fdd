#include "base/order.h"

#include <ctype.h>

#include "base/text.h"

/* A tilde comes before the end, and letters before other signs. */
static int rank(char c)
{
    return c == '~' ? -1 : !c || isdigit((unsigned char)c) ? 0 : isalpha((unsigned char)c) ? c : c + 256;
}

static int compare_runs(const char *a, const char *b)
{
    while (*a || *b) {
        for (; rank(*a) || rank(*b); a++, b++)
            if (rank(*a) != rank(*b))
                return rank(*a) - rank(*b);
        a += strspn(a, "0");
        b += strspn(b, "0");
        size_t digits = strspn(a, DIGITS), others = strspn(b, DIGITS);
        int order = digits == others ? strncmp(a, b, digits) : digits < others ? -1 : 1;
        if (order)
            return order;
        a += digits;
        b += digits;
    }
    return 0;
}

/* EPOCH:UPSTREAM-REVISION */
static Strings parts_of(const char *version)
{
    const char *colon = strchr(version, ':'), *rest = colon ? colon + 1 : version, *dash = strrchr(rest, '-');
    return STRINGS(colon ? before(version, ":") : "", dash ? slice(rest, (size_t)(dash - rest)) : rest,
                   dash ? dash + 1 : "");
}

bool release_is_older(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    Strings first = parts_of(a), second = parts_of(b);
    int order = 0;
    for (size_t i = 0; !order && i < first.len; i++)
        order = compare_runs(first.at[i], second.at[i]);
    return order < 0;
}
