/* Answers that are dear to get, errors among them, each kept under all that its question was made of. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* A zeroed one is empty. */
typedef struct {
    json_t *answers;
} Memo;

bool memo_has(const Memo *memo, const char *question);
/* The text that was kept, or NULL and the error that was. */
const char *memo_recall(const Memo *memo, const char *question, Error *err);
/* Keeps the text, or the error where that is NULL. Gives the text back. */
const char *memo_keep(Memo *memo, const char *question, const char *text, const Error *err);
