#include "base/memo.h"

#include "base/sha256.h"

bool memo_has(const Memo *memo, const char *question)
{
    return json_object_get(memo->answers, sha256_hex(question));
}

const char *memo_recall(const Memo *memo, const char *question, Error *err)
{
    const json_t *answer = json_object_get(memo->answers, sha256_hex(question));
    if (!json_is_string(answer))
        error_set(err, json_is_true(json_array_get(answer, 0)), json_string_value(json_array_get(answer, 1)));
    return json_string_value(answer);
}

const char *memo_keep(Memo *memo, const char *question, const char *text, const Error *err)
{
    if (!memo->answers)
        memo->answers = json_object();
    json_object_set_new(memo->answers, sha256_hex(question),
                        text ? json_string_nocheck(text)
                             : json_pack("[b, o]", err->is_refusal, json_string_nocheck(err->message)));
    return text;
}
