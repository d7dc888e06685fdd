/* Making text safe for the syntax around it. */
#pragma once

#include "base/text.h"

const char *quote_shell(const char *text);
const char *quote_shell_words(Strings words);
/* A whole here-document, from its << to its last line, that gives exactly these lines. */
const char *quote_heredoc(const char *lines);
/* For after a # : one line, that no backslash continues. */
const char *quote_comment(const char *text);
const char *quote_yaml(const char *text);
/* Whether the text means itself, unquoted, in a Dockerfile and in a shell. */
bool is_plain_word(const char *text);
/* One line, as the value of a Dockerfile's ENV. NULL for more. */
const char *quote_docker(const char *text);
/* One line of a man page. */
const char *quote_roff(const char *text);
