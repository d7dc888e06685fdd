/* TOML's tokens, for toml.c. Those that can be wrong return false or NULL, and fill the scanner's error. */
#pragma once

#include "base/node.h"

typedef struct {
    const char *at, *line_start, *file;
    int line;
    Error *err;
} TomlScanner;

Node *toml_node_here(const TomlScanner *scanner, NodeKind kind);
/* Always false. */
bool toml_expected(const TomlScanner *scanner, const char *what);

/* After any spaces and tabs. */
bool toml_take(TomlScanner *scanner, const char *token);
/* Takes spaces and a comment, and then the end of the line or of the file, if that comes next. */
bool toml_take_line_end(TomlScanner *scanner);
/* Spaces, comments and the ends of lines. */
void toml_skip_lines(TomlScanner *scanner);

/* One part of a dotted key. */
Node *toml_scan_key(TomlScanner *scanner);
Node *toml_scan_scalar(TomlScanner *scanner);
