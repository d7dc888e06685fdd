#include "render/runtime.h"

#include "base/embedded.h"
#include "base/path.h"
#include "render/demands.h"
#include "render/template.h"

#define SOURCES "templates/runtime/"

Files runtime_modules(const Catalog *catalog, const char *folder)
{
    Files modules = findings_for_runtime(catalog);
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
        if (starts_with(file->path, SOURCES) && !ends_with(file->path, ".in"))
            vec_push(&modules, (File){file->path + strlen(SOURCES), file->text});
    vec_each (module, modules)
        module->name = format("%s%s", folder, module->name);
    return modules;
}

json_t *archive_values(Files files)
{
    Strings folders = {0};
    json_t *rows = json_array();
    vec_each (file, files) {
        if (strchr(file->name, '/'))
            vec_push(&folders, path_folder(file->name));
        json_array_append_new(rows, json_pack("{s:s, s:s}", "name", file->name, "text", file->text));
    }
    return json_pack("{s:o, s:o}", "folders", json_strings(strings_as_set(folders)), "files", rows);
}

bool runtime_add(const Catalog *catalog, Files *files, Error *err)
{
    const char *text = template_render(RUNTIME_FILE ".in", archive_values(runtime_modules(catalog, "")), err);
    if (text)
        vec_push(files, (File){RUNTIME_FILE, marked(text)});
    return text;
}
