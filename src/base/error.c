#include "base/error.h"

#include <errno.h>

enum { MOST_CHOICES_TO_LIST = 32 };

void error_set(Error *err, bool is_refusal, const char *message)
{
    *err = (Error){.message = message, .is_refusal = is_refusal};
}

void error_from_errno(Error *err, const char *pattern, ...)
{
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, pattern);
    error_set(err, false, format("%s: %s", vformat(pattern, arguments), cause));
    va_end(arguments);
}

void error_prefix(Error *err, const char *context)
{
    err->message = format("%s: %s", context, err->message);
}

const char *unknown_word(const char *what, const char *word, Strings choices)
{
    const char *complaint = format("unknown %s '%.200s'", what, word), *guess = nearest(word, choices);
    if (guess)
        return format("%s; did you mean '%s'?", complaint, guess);
    if (choices.len && choices.len <= MOST_CHOICES_TO_LIST)
        return format("%s; expected %s", complaint, join_words(choices, "or"));
    return complaint;
}
