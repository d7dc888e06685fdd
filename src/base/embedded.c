#include "base/embedded.h"

#include "base/path.h"

const char *embedded_text(const char *path)
{
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
        if (same(file->path, path))
            return file->text;
    return NULL;
}

Strings embedded_names(const char *folder, const char *suffix)
{
    Strings names = {0};
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        const char *name = path_name(file->path);
        if (same(path_folder(file->path), folder) && ends_with(name, suffix))
            vec_push(&names, slice(name, strlen(name) - strlen(suffix)));
    }
    return names;
}
