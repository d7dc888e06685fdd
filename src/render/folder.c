/* A rendering on disk. */
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/write.h"
#include "render/render.h"

static bool is_users_own(const char *path)
{
    const char *text = file_read(path, NULL, &(Error){0});
    return file_exists(path) && !(text && strstr(text, RENDERED_MARK));
}

/* Ours only keeps build products out of git, so the user's may stand in its place. */
static bool yields_to_users(const File *file, const char *path)
{
    return same(path_name(file->name), ".gitignore") && is_users_own(path);
}

/* Files from an earlier rendering that this one no longer has. */
static Strings left_over(const Rendering *rendering, const char *folder)
{
    Strings current = {0}, possible = {0}, paths = {0};
    vec_each (file, rendering->files)
        vec_push(&current, file->name);
    vec_each (owned, rendering->owned) {
        Strings names = ends_with(*owned, "/") ? folder_list(path_join(folder, *owned)) : STRINGS("");
        vec_each (name, names)
            vec_push(&possible, format("%s%s", *owned, *name));
    }
    possible = strings_as_set(possible);
    vec_each (name, possible) {
        const char *path = path_join(folder, *name);
        if (!strings_have(current, *name) && file_exists(path) && !is_users_own(path))
            vec_push(&paths, path);
    }
    return paths;
}

static const char *difference_of(const char *path, const char *text)
{
    if (same(file_read_text(path, &(Error){0}), text))
        return "has Windows' line ends, which break scripts; put `images/** -text` in .gitattributes";
    return file_exists(path) ? "differs" : "is missing";
}

Strings rendering_drift(const Rendering *rendering, const char *folder)
{
    Strings drift = {0}, extra = left_over(rendering, folder);
    vec_each (file, rendering->files) {
        const char *path = path_join(folder, file->name);
        if (!file_holds(path, file->text) && !yields_to_users(file, path))
            vec_push(&drift, format("%s %s", path, difference_of(path, file->text)));
    }
    vec_each (path, extra)
        vec_push(&drift, format("%s is left over", *path));
    return drift;
}

bool rendering_write(const Rendering *rendering, const char *folder, Error *err)
{
    vec_each (file, rendering->files) {
        const char *path = path_join(folder, file->name);
        if (is_users_own(path) && !yields_to_users(file, path))
            return fail(err, "%s was not rendered by dsrecipe, so nothing was written; move it, or use -o DIR", path);
    }
    SCOPED_DRAFTS(drafts);
    vec_each (file, rendering->files) {
        const char *path = path_join(folder, file->name);
        if (!yields_to_users(file, path) &&
            !drafts_add(&drafts, path, file->text, starts_with(file->text, "#!") ? 0777 : 0666, err))
            return false;
    }
    if (!drafts_commit(&drafts, err))
        return false;
    Strings extra = left_over(rendering, folder);
    vec_each (path, extra) {
        if (unlink(*path) != 0)
            return fail_errno(err, "can't remove %s", *path);
        /* These go only if that has emptied them. */
        rmdir(path_folder(*path));
        rmdir(folder);
    }
    return true;
}
