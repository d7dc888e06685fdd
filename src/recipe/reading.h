/* What the readers of a project's files share. */
#pragma once

#include "pyspec/marker.h"
#include "recipe/requirements.h"

typedef struct {
    Recipe *recipe;
    Project *project;
    MarkerTarget target;
    Strings visited; /* each project's folder with each of its extras, as they may name each other */
    json_t *locked;  /* the line for each name that a uv.lock or pylock.toml has pinned */
    Node *documents; /* the TOML files that have been read, by their paths */
} Reading;

/* A path as pip takes it: PATH[EXTRAS]; MARKER, with -e in front where it is editable. */
typedef struct {
    const char *path;
    Strings extras;
    const char *marker; /* or NULL */
    bool editable;
} PathRequirement;

/* False for a requirement that names no path. */
bool path_requirement_parse(const char *text, PathRequirement *wanted);

/* The path of a file that was opened, from the recipe's folder. */
const char *from_recipe(const Recipe *recipe, const char *path);
bool may_apply(const Reading *reading, const char *marker);
/* The answer's text. Where there is none yet, it notes the question and gives NULL. */
const char *answer_to(Reading *reading, Question question);
/* True once for each part of a folder's project, such as an extra. */
bool is_first_visit(Reading *reading, const char *folder, const char *part);

/* As node_as_list, with an empty list for NULL. */
const Node *items_of(const Node *value);
const char *text_of(const Node *map, const char *key);
/* A text that is said at that place. */
Node *text_in(const Node *place, const char *text);
/* A place for what is said of the whole file. */
const Node *top_of(const char *path);

/* pip_file.c */
bool read_pip_file(Recipe *recipe, const Node *named_at, const char *name, Error *err);
bool give_links(Recipe *recipe, const Node *place, const char *address_or_path, Error *err);

/* local.c */
bool is_installable(const char *path);
/* Installs what lies at the path, which is as it is opened. */
bool take_local(Reading *reading, const Node *named_at, PathRequirement wanted, Error *err);

/* pyproject.c: the dependencies of the project in that folder. `local` is NULL where it is not installed itself. */
bool read_project(Reading *reading, const Node *named_at, const char *folder, Strings extras, Local *local, Error *err);
/* The extra or group of that name in a map, which may be NULL. It adds those that it passes over to `others`. */
const Node *list_named(const Node *lists, const char *name, Strings *others);
/* An empty map where there is no such file. */
const Node *load_toml(Reading *reading, const char *path, Error *err);
const Node *load_pyproject(Reading *reading, const char *folder, Error *err);

/* uv_settings.c: the indexes, constraints and overrides under [tool.uv]. */
bool read_uv_settings(Reading *reading, const char *folder, Error *err);
/* The indexes alone, which uv takes for whatever is installed from that folder. */
bool read_uv_indexes(Reading *reading, const char *folder, Error *err);
/* One dependency of that folder's project, from where [tool.uv.sources] says. `extra` is the one that lists it, or
 * NULL. */
bool take_dependency(Reading *reading, const char *folder, const Node *line, const char *extra, Error *err);
/* The addresses under [[tool.uv.index]]. */
Strings declared_indexes(const Node *pyproject);

/* lock_file.c */
/* What a lock pins that package to, or NULL. Where the Python decides, there is a line for each. */
const char *locked_line(const Reading *reading, const char *name);
bool read_pylock(Reading *reading, const char *path, Strings extras, Error *err);
bool read_uv_lock(Reading *reading, const Node *named_at, const char *path, Strings extras, Error *err);
