#include "bundle/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/scratch.h"
#include "base/signals.h"
#include "bundle/gather.h"
#include "lockfile/wheel.h"
#include "render/context.h"
#include "render/copied.h"
#include "render/fleet.h"

#define FORMAT "1"
#define complain(err) fail_errno(err, "can't write the bundle")

static bool add_header(struct archive *tar, const char *name, off_t size, mode_t mode, Error *err)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | mode);
    archive_entry_set_size(entry, size);
    archive_entry_set_mtime(entry, strtol(IMAGE_EPOCH, NULL, 10), 0);
    /* A name that is not in our locale's encoding is only a warning. */
    bool is_written = archive_write_header(tar, entry) >= ARCHIVE_WARN;
    archive_entry_free(entry);
    return is_written || complain(err);
}

static bool add_text(struct archive *tar, const char *name, const char *text, Error *err)
{
    return add_header(tar, name, (off_t)strlen(text), starts_with(text, "#!") ? 0755 : 0644, err) &&
           (archive_write_data(tar, text, strlen(text)) >= 0 || complain(err));
}

static bool add_file(struct archive *tar, const char *name, const char *path, Error *err)
{
    SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_errno(err, "can't read %s", path);
    if (!add_header(tar, name, status.st_size, status.st_mode & S_IXUSR ? 0755 : 0644, err))
        return false;
    char chunk[1 << 16];
    for (ssize_t got; (got = read(fd, chunk, sizeof chunk));) {
        if (got < 0)
            return fail_errno(err, "can't read %s", path);
        if (archive_write_data(tar, chunk, (size_t)got) < 0)
            return complain(err);
    }
    return uninterrupted(err);
}

/* With its lock, and the files in its folder that it names. */
static bool add_recipe(struct archive *tar, const char *top, const Bundle *bundle, Error *err)
{
    const Recipe *recipe = bundle->recipe;
    const char *folder = path_folder(recipe->path), *start = path_join(folder, "");
    Strings paths = STRINGS(recipe->path, lock_path_of(recipe)), names = {0};
    strings_extend(&paths, recipe->included.paths);
    vec_each (path, paths) {
        const char *name = starts_with(*path, start) ? *path + strlen(start) : NULL;
        if (name && *name != '/' && !strings_have(split(name, "/"), ".."))
            vec_push(&names, starts_with(name, "./") ? name + 2 : name);
        else
            progress("note: %s is outside the recipe's folder, so the bundle lacks it; its rendered files build all "
                     "the same",
                     *path);
    }
    if (!copied_paths(bundle->lock, &names, err))
        return false;
    names = strings_as_set(names);
    vec_each (name, names)
        if (!add_file(tar, path_join(top, *name), path_join(folder, *name), err))
            return false;
    return true;
}

static bool add_rendered(struct archive *tar, const char *top, const Lock *lock, Error *err)
{
    Placements placements = {0};
    if (!place_bundle(lock, &placements, err))
        return false;
    vec_each (placed, placements) {
        Files files = placed_files(placed);
        vec_each (file, files)
            if (!add_text(tar, format("%s/%s/%s", top, placed->folder, file->name), file->text, err))
                return false;
    }
    return true;
}

static bool add_all(struct archive *tar, const Gathering *gathering, Error *err)
{
    const Bundle *bundle = gathering->bundle;
    const char *name = bundle->lock->stack.name, *top = format("%s-bundle", name),
               *context = path_join(top, default_folder(bundle->lock)),
               *artifacts = path_join(context, CONTEXT_ARTIFACTS);
    if (!add_recipe(tar, top, bundle, err) || !add_rendered(tar, top, bundle->lock, err))
        return false;
    Strings wheels = folder_list(bundle->wheels), names = strings_as_set(gathering->names);
    vec_each (wheel, wheels)
        if (is_compiled_for(bundle->lock, replaced(*wheel, ".sha256", "")) &&
            !add_file(tar, format("%s/" CONTEXT_WHEELS "/%s", context, *wheel), path_join(bundle->wheels, *wheel), err))
            return false;
    vec_each (file, names)
        if (!add_file(tar, path_join(artifacts, *file), path_join(gathering->folder, *file), err))
            return false;
    return add_text(tar, path_join(artifacts, "format"), FORMAT "\n", err);
}

static bool pack(const Gathering *gathering, const char *path, Error *err)
{
    SCRATCH part = path_join(gathering->folder, "bundle.tar");
    SCOPED_FD fd = open(part, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_errno(err, "can't write %s", part);
    struct archive *tar = archive_write_new();
    archive_write_set_format_pax_restricted(tar);
    if (ends_with(path, "gz")) {
        archive_write_add_filter_gzip(tar);
        archive_write_set_options(tar, "gzip:compression-level=1,gzip:!timestamp");
    }
    archive_write_open_fd(tar, fd);
    bool is_whole = add_all(tar, gathering, err) && (archive_write_close(tar) == ARCHIVE_OK || complain(err));
    archive_write_free(tar);
    return is_whole && ((fdatasync(fd) == 0 && rename(part, path) == 0) || fail_errno(err, "can't write %s", path));
}

bool bundle_write(const Bundle *bundle, const char *path, Error *err)
{
    Gathering gathering = {bundle, format("%s.parts", path), {0}};
    const char *mark = path_join(gathering.folder, ".dsrecipe-bundle");
    bool is_archive = ends_with(path, ".tar") || ends_with(path, ".tar.gz") || ends_with(path, ".tgz");
    if (same(path, "-") || folder_exists(path))
        return fail(err, "-o names the file to write, and can't be a folder or standard output");
    if (file_exists(path) && !is_archive)
        return fail(err, "%s exists and is no tar file, so it is left as it is", path);
    if (folder_list(gathering.folder).len && !file_exists(mark))
        return fail(err, "%s is in the way, and is not from an earlier run", gathering.folder);
    if (!folder_make(gathering.folder, err))
        return false;
    SCOPED_FD claim = open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (claim < 0 || flock(claim, LOCK_EX | LOCK_NB) != 0)
        return claim < 0 ? fail_errno(err, "can't write %s", mark) : fail(err, "another run is writing %s", path);

    if (gather_base_image(&gathering, err) && gather_packages(&gathering, err)) {
        progress("packing %zu files", gathering.names.len);
        if (pack(&gathering, path, err)) {
            scratch_remove(&gathering.folder);
            return true;
        }
    }
    if (folder_files(gathering.folder).len == 1)
        scratch_remove(&gathering.folder);
    else
        err->message = format("%s\nWhat has arrived is kept in %s; the same command goes on from there.", err->message,
                              gathering.folder);
    return false;
}
