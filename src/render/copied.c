#include "render/copied.h"

#include <sys/stat.h>

#include "base/base64.h"
#include "base/caps.h"
#include "base/file.h"
#include "base/path.h"
#include "render/record.h"

typedef struct {
    const char *from, *to;
    bool is_program;
} Copy;

typedef struct {
    const Lock *lock;
    const char *root; /* the recipe's folder, with no link in it */
    VEC(Copy) copies;
    size_t bytes;
} Walk;

static bool holds_rendering(const char *folder)
{
    Record record = record_read(folder);
    return record.recipe || record.targets.len;
}

/* Hidden files may hold secrets, and what dsrecipe writes would end up inside itself. */
static bool is_passed_over(const Walk *walk, const char *from)
{
    const char *name = path_name(from), *recipe = path_name(walk->lock->recipe_path);
    return *name == '.' || same(name, "__pycache__") || same(from, lock_path_for(recipe)) ||
           same(from, path_folder(cell_lock_path(recipe, name))) || holds_rendering(path_join(walk->root, from));
}

static bool add(Walk *walk, const char *from, const char *to, int depth, Error *err)
{
    const char *path = path_real(path_join(walk->root, from));
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_errno(err, "can't read %s", from);
    if (!starts_with(format("%s/", path), path_join(walk->root, "")) || depth > MAX_NESTING)
        return fail(err, "%s is a link that leads out of the recipe's folder, or in circles", from);
    if (S_ISDIR(status.st_mode)) {
        Strings names = folder_list(path);
        vec_each (name, names)
            if (!is_passed_over(walk, path_join(from, *name)) &&
                !add(walk, path_join(from, *name), path_join(to, *name), depth + 1, err))
                return false;
        return true;
    }
    if (!S_ISREG(status.st_mode) || !json_string(from))
        return fail(err, "%s is no plain file, or its name is not UTF-8", from);
    walk->bytes += (size_t)status.st_size + strlen(to);
    if (walk->bytes > MAX_COPIED_BYTES)
        return fail(err,
                    "with %s it is over %d MB, all of which would travel inside bootstrap.sh; fetch data with `run`",
                    from, MAX_COPIED_BYTES >> 20);
    vec_push(&walk->copies,
             (Copy){from, ends_with(to, "/") ? path_join(to, path_name(from)) : to, status.st_mode & S_IXUSR});
    return true;
}

static bool find_all(const Lock *lock, Walk *walk, Error *err)
{
    Strings pairs = locked_list(lock, KEY_COPY);
    *walk = (Walk){lock, .root = pairs.len ? path_real(path_folder(lock->recipe_path)) : NULL};
    for (size_t i = 0; i + 1 < pairs.len; i += 2)
        if (!add(walk, pairs.at[i], pairs.at[i + 1], 0, err))
            return fail_within(err, "copy");
    return true;
}

/* Text stays readable, a line to a line, so that a change shows in a diff. */
static json_t *contents_json(const char *bytes, size_t size)
{
    if (strlen(bytes) == size && json_string(bytes)) {
        json_t *lines = json_array();
        for (size_t length; *bytes; bytes += length) {
            length = strcspn(bytes, "\n");
            length += bytes[length] == '\n';
            json_array_append_new(lines, json_stringn(bytes, length));
        }
        return json_pack("{s:o}", "lines", lines);
    }
    return json_pack("{s:s}", "base64", base64_encode(bytes, size));
}

json_t *copied_files(const Lock *lock, Error *err)
{
    Walk walk;
    json_t *files = json_array();
    if (!find_all(lock, &walk, err))
        return NULL;
    vec_each (copy, walk.copies) {
        size_t size;
        const char *bytes = file_read(path_join(walk.root, copy->from), &size, err);
        if (!bytes)
            return NULL;
        json_t *entry = json_pack("{s:s, s:b}", "path", copy->to, "executable", copy->is_program);
        json_object_update(entry, contents_json(bytes, size));
        json_array_append_new(files, entry);
    }
    /* They are nested once more in the file, which has the runtime too. */
    bool fits = strlen(json_pretty(json_pack("[O]", files))) < MAX_FILE_BYTES - (2 << 20);
    return fits || fail(err, "copy: these files have too many lines to travel as text") ? files : NULL;
}

bool copied_paths(const Lock *lock, Strings *paths, Error *err)
{
    Walk walk;
    if (!find_all(lock, &walk, err))
        return false;
    vec_each (copy, walk.copies)
        vec_push(paths, copy->from);
    return true;
}
