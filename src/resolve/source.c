#include "resolve/source.h"

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>

#include "base/arena.h"
#include "base/caps.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/http.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/settings.h"
#include "base/toml.h"
#include "base/url.h"
#include "resolve/git.h"

#define PROJECT "pyproject.toml"
#define METADATA "PKG-INFO"
#define OLD_METADATA "requires.txt"

/* uv's answer leaves out the login that its index was given with. */
static const char *with_login(const Uv *uv, const char *url)
{
    Strings settings = split(
        format("%s %s %s", join(uv->environment, " "), setting("UV_DEFAULT_INDEX") ?: "", setting("UV_INDEX") ?: ""),
        " =");
    vec_each (index, settings) {
        Url parsed;
        if (url_parse(*index, &parsed) && (parsed.user || parsed.password) && same_origin(*index, url))
            return url_with_login(url, &parsed);
    }
    return url;
}

bool source_download(const Uv *uv, const Artifact *file, const char *path, Error *err)
{
    const char *url = strstr(file->place, "://") ? with_login(uv, file->place) : file_url(file->place);
    return folder_make(path_folder(path), err) &&
           http_download((Request){.url = url, .file = path, .may_use_netrc = true}, file->sha256, err);
}

static void read_member(struct archive *archive, struct archive_entry *entry, const char *name, json_t *files)
{
    int64_t size = archive_entry_size(entry);
    if (size <= 0 || size > MAX_FILE_BYTES)
        return;
    char *text = arena_alloc((size_t)size + 1);
    if (archive_read_data(archive, text, (size_t)size) == size)
        json_object_set_new(files, name, json_printable(text_decoded(text, (size_t)size).text.bytes));
}

static bool read_archive(const char *path, const char *subdirectory, json_t *files, Error *err)
{
    Strings wanted = STRINGS(PROJECT, METADATA, "*.egg-info/" OLD_METADATA);
    struct archive *archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    int status = archive_read_open_filename(archive, path, 1 << 16);
    for (struct archive_entry *entry; status >= ARCHIVE_WARN && status != ARCHIVE_EOF;) {
        status = archive_read_next_header(archive, &entry);
        const char *member = status == ARCHIVE_OK ? archive_entry_pathname(entry) : NULL;
        vec_each (name, wanted)
            if (member && fnmatch(format("*/%s", path_join(subdirectory ?: ".", *name)), member, FNM_PATHNAME) == 0)
                read_member(archive, entry, path_name(*name), files);
    }
    archive_read_free(archive);
    return status == ARCHIVE_EOF || fail(err, "%s is no archive, or is damaged", path_name(path));
}

/* The files that tell, as a JSON object. */
static const char *fetch_files(const Uv *uv, Pin pin, Error *err)
{
    SCRATCH folder = scratch_make(err);
    json_t *files = json_object();
    if (!folder)
        return NULL;
    if (pin.files.len) {
        const char *path = path_join(folder, path_name(pin.files.at->name));
        return source_download(uv, pin.files.at, path, err) && read_archive(path, pin.subdirectory, files, err)
                   ? json_pretty(files)
                   : NULL;
    }
    if (!git_fetch(&pin, folder, err))
        return NULL;
    const char *project = git_read(&pin, folder, PROJECT) ?: "";
    return json_pretty(json_pack("{s:s, s:s}", "commit", pin.commit, PROJECT,
                                 printable(text_decoded(project, strlen(project)).text.bytes)));
}

/* One key of one table. The rest of a pyproject.toml may have what our reader of TOML lacks. */
static Strings project_setting(const char *project, const char *table, const char *key)
{
    Strings values = {0};
    const char *line = strstr(format("\n%s", project), format("\n[%s]", table));
    while (line && (line = strchr(line + 1, '\n')) && line[1] != '[') {
        const char *start = line + strspn(line, BLANKS), *rest = start + strspn(start, ALNUM "_-");
        if (same(slice(start, (size_t)(rest - start)), key) && rest[strspn(rest, " ")] == '=') {
            const Node *value = toml_parse_value(strchr(rest, '=') + 1, PROJECT, &(Error){0});
            return value && read_strings(value, &values, &(Error){0}) ? values : (Strings){0};
        }
    }
    return values;
}

static Strings requires_in(const json_t *files)
{
    Strings needs = {0}, lines = split(json_text_at(files, METADATA) ?: "", "\r\n");
    vec_each (line, lines)
        if (starts_with(*line, "Requires-Dist: "))
            vec_push(&needs, strchr(*line, ' ') + 1);
    if (needs.len)
        return needs;
    /* Its sections are for extras and markers. */
    lines = split(json_text_at(files, OLD_METADATA) ?: "", "\r\n");
    for (size_t i = 0; i < lines.len && *lines.at[i] != '['; i++)
        vec_push(&needs, lines.at[i]);
    return needs.len ? needs : project_setting(json_text_at(files, PROJECT) ?: "", "project", "dependencies");
}

bool source_read(const Uv *uv, Pin *pin, Source *source, Error *err)
{
    const char *question = format("source %s", pin_requirement(pin));
    const char *text = memo_has(uv->memo, question) ? memo_recall(uv->memo, question, err)
                                                    : memo_keep(uv->memo, question, fetch_files(uv, *pin, err), err);
    if (!text)
        return fail_within(err, "the source of %s", pin->name);
    const json_t *files = json_loads(text, 0, NULL);
    const char *project = json_text_at(files, PROJECT) ?: "";
    Strings version = project_setting(project, "project", "version");
    *source = (Source){version.len ? version.at[0] : NULL, requires_in(files),
                       project_setting(project, "build-system", "requires")};
    pin->commit = json_text_at(files, "commit");
    return true;
}
