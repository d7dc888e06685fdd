#include "inspect/layer.h"

#include <limits.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/signals.h"
#include "base/write.h"

#define WHITEOUT ".wh."
#define OPAQUE_WHITEOUT ".wh..wh..opq"
#define LARGEST_LIBRARY (16LL << 30)

struct archive *tar_open(void)
{
    struct archive *tar = archive_read_new();
    archive_read_support_format_tar(tar);
    archive_read_support_format_empty(tar);
    archive_read_support_filter_gzip(tar);
    archive_read_support_filter_bzip2(tar);
    archive_read_support_filter_xz(tar);
    archive_read_support_filter_zstd(tar);
    return tar;
}

void tar_close(struct archive **tar)
{
    archive_read_free(*tar);
}

const char *tar_complaint(struct archive *tar)
{
    return format("%s", archive_error_string(tar) ?: "it ends too soon");
}

const char *tar_path(const char *name)
{
    Strings parts = split(name, "/"), kept = {0};
    vec_each (part, parts) {
        if (same(*part, ".."))
            kept.len -= kept.len > 0;
        else if (!same(*part, "."))
            vec_push(&kept, *part);
    }
    return format("/%s", join(kept, "/"));
}

static bool read_file(struct archive *tar, int spool, Change *change, Layer *layer, Error *err)
{
    Contents *contents = &change->inode.contents;
    if (contents_wanted(change->path) == WANT_NAME || contents->size > LARGEST_LIBRARY)
        return true;
    if (ftruncate(spool, 0) != 0 || ftruncate(spool, (off_t)contents->size) != 0)
        return fail_errno(err, "can't make room for %s in TMPDIR", change->path);
    const void *block;
    size_t size;
    la_int64_t offset;
    int result;
    while ((result = archive_read_data_block(tar, &block, &size, &offset)) == ARCHIVE_OK) {
        if (offset < 0 || (uint64_t)offset + size > contents->size)
            break;
        if (lseek(spool, offset, SEEK_SET) < 0 || !write_all(spool, block, size))
            return fail_errno(err, "can't copy %s to TMPDIR", change->path);
    }
    if (result == ARCHIVE_EOF)
        contents_read(contents, change->path, &(Blob){.fd = spool, .size = contents->size});
    else
        layer->damage = tar_complaint(tar);
    return true;
}

static bool is_worth_keeping(struct archive_entry *entry)
{
    ArenaMark mark = arena_mark();
    const char *name = archive_entry_pathname(entry), *path = name && strlen(name) < PATH_MAX ? tar_path(name) : "/";
    bool is_worth = !same(path, "/") && (starts_with(path_name(path), WHITEOUT) || archive_entry_symlink(entry) ||
                                         (archive_entry_filetype(entry) != AE_IFDIR && contents_wanted(path)));
    arena_release(mark);
    return is_worth;
}

static bool read_entry(struct archive *tar, struct archive_entry *entry, int spool, Layer *layer, Error *err)
{
    const char *path = tar_path(archive_entry_pathname(entry)), *name = path_name(path);
    if (same(name, OPAQUE_WHITEOUT)) {
        vec_push(&layer->emptied, path_folder(path));
        return true;
    }
    if (starts_with(name, WHITEOUT)) {
        vec_push(&layer->removed, format("%s/%s", path_folder(path), name + strlen(WHITEOUT)));
        return true;
    }
    Change change = {path, NULL, {.kind = INODE_FILE, .contents.size = (uint64_t)archive_entry_size(entry)}};
    if (archive_entry_symlink(entry))
        change.inode = (Inode){.kind = INODE_LINK, .target = format("%.*s", PATH_MAX, archive_entry_symlink(entry))};
    else if (archive_entry_hardlink(entry))
        change.hard_link_to = tar_path(format("%.*s", PATH_MAX, archive_entry_hardlink(entry)));
    else if (!read_file(tar, spool, &change, layer, err))
        return false;
    vec_push(&layer->changes, change);
    return true;
}

bool layer_read(struct archive *tar, int spool, Layer *layer, Error *err)
{
    while (!layer->damage && uninterrupted(err)) {
        struct archive_entry *entry;
        int result = archive_read_next_header(tar, &entry);
        if (result == ARCHIVE_EOF)
            return true;
        /* A name that is not in our locale's encoding is only a warning. */
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            layer->damage = tar_complaint(tar);
        else if (is_worth_keeping(entry) && !read_entry(tar, entry, spool, layer, err))
            return false;
    }
    return layer->damage;
}

/* As in an overlay file system, whatever is in the way of a layer's folders gives way to them. */
static Inode *make_way_to(Tree *tree, const char *path)
{
    Inode *inode = &tree->root;
    Strings names = split(path, "/");
    vec_each (name, names) {
        if (inode->kind != INODE_FOLDER)
            *inode = (Inode){.name = inode->name, .kind = INODE_FOLDER};
        inode = inode_child(inode, *name);
    }
    return inode;
}

static void replace(Tree *tree, const char *path, Inode with)
{
    Inode *inode = make_way_to(tree, path);
    with.name = inode->name;
    *inode = with;
}

void layer_apply(const Layer *layer, Tree *tree)
{
    vec_each (path, layer->emptied)
        replace(tree, *path, (Inode){.kind = INODE_FOLDER});
    vec_each (path, layer->removed)
        replace(tree, *path, (Inode){.kind = INODE_ABSENT});
    vec_each (change, layer->changes) {
        Inode inode = change->inode;
        const Contents *shared = change->hard_link_to ? tree_file(tree, change->hard_link_to) : NULL;
        if (shared)
            inode.contents = *shared;
        replace(tree, change->path, inode);
    }
}
