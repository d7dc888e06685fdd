/* pip requirements and wheels' names, read as far as the solver needs them. uv has the last word. */
#pragma once

#include "base/version.h"

typedef struct {
    const char *text;
    const char *name;  /* in its normal form; empty for an address that does not tell */
    Range range;       /* admits everything where the requirement is beyond this reader */
    const char *build; /* cu118 in torch==2.1.0+cu118; else NULL */
    const char *url;   /* of a git repository, a wheel or an archive; else NULL */
} Requirement;
typedef VEC(Requirement) Requirements;

Requirement requirement_parse(const char *text);
/* Lowercase, with each run of dots, underscores and dashes as one dash. */
const char *package_name_normal(const char *name);
/* The last part of its path, unescaped. */
const char *url_file_name(const char *url);

typedef enum { ABI_UNTOLD, ABI_OLD, ABI_CXX11 } Abi;

/* What the name of a wheel says that it is for. A version is empty where it says nothing. */
typedef struct {
    const char *url, *name, *version;
    const char *python, *python_abi, *platform;
    Version torch, cuda;
    Abi abi;
} WheelName;
typedef VEC(WheelName) WheelNames;

/* False if that is no wheel's address. */
bool wheel_name_parse(const char *url, WheelName *wheel);
