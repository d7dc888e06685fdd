#include "inspect/contents.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/caps.h"

/* The first pattern that matches decides. */
static const struct Interest {
    const char *pattern;
    Want want;
    BinaryDepth depth;
} interests[] = {
    {"*/deepspeed/ops/*.so", WANT_BINARY, READ_OP},
    {"*/deepspeed/inference/*.so", WANT_BINARY, READ_OP},
    {"*/torch/lib/*.so", WANT_BINARY, READ_TORCH_LIBRARY},
    {"*/torch/*.cpython-*.so", WANT_NOTHING, 0},
    {"*/etc/ld.so.cache", WANT_TEXT, 0},
    {"*.so", WANT_BINARY, READ_LINKS},
    {"*.so.[0-9]*", WANT_BINARY, READ_LINKS},
    {"*/bin/python*", WANT_BINARY, READ_LINKS},
    {"*/deepspeed/*.cpus.json", WANT_TEXT, 0},
    {"*/deepspeed/git_version_info_installed.py", WANT_TEXT, 0},
    {"*/deepspeed-*.dist-info/WHEEL", WANT_TEXT, 0},
    {"*/torch/version.py", WANT_TEXT, 0},
    {"*/share/dsrecipe/recipe.lock", WANT_TEXT, 0},
    {"*/share/dsrecipe/is-image", WANT_NAME, 0},
    {"*/pyvenv.cfg", WANT_TEXT, 0},
    {"*-packages/*.pth", WANT_TEXT, 0},
    {"*/var/lib/dpkg/status", WANT_TEXT, 0},
    {"*.dist-info/RECORD", WANT_TEXT, 0},
    {"*.dist-info/METADATA", WANT_NAME, 0},
    {"*/conda-meta/*.json", WANT_NAME, 0},
    {"*", WANT_NOTHING, 0},
};

static const struct Interest *interest_in(const char *path)
{
    const struct Interest *interest = interests;
    while (interest < interests + COUNT(interests) - 1 && fnmatch(interest->pattern, path, 0) != 0)
        interest++;
    return interest;
}

Want contents_wanted(const char *path)
{
    return interest_in(path)->want;
}

static bool links_torch(const Binary *binary)
{
    vec_each (library, binary->needed)
        if (starts_with(*library, "libc10") || starts_with(*library, "libtorch"))
            return true;
    return false;
}

void contents_read(Contents *contents, const char *path, const Blob *blob)
{
    const struct Interest *interest = interest_in(path);
    *contents = (Contents){.is_read = true, .size = blob->size};
    if (interest->want == WANT_BINARY)
        contents->binary = binary_read(blob, interest->depth);
    /* An extension's files can be told by nothing else. */
    if (contents->binary && interest->depth == READ_LINKS && !strstr(path, "/torch/") && links_torch(contents->binary))
        contents->binary = binary_read(blob, READ_OP);
    if (interest->want != WANT_TEXT || blob->size > MAX_FILE_BYTES ||
        (blob->fetch && !blob->fetch(blob, 0, blob->size)))
        return;
    char *text = arena_alloc(blob->size + 1);
    if (pread(blob->fd, text, blob->size, 0) == (ssize_t)blob->size)
        contents->text = text;
}
