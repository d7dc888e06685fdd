#include "recipe/project.h"

const Local *find_local(const Project *project, const char *name)
{
    vec_each (local, project->locals)
        if (same(local->name, name))
            return local;
    return NULL;
}

Strings pip_options(const Project *project)
{
    Strings lines = STRINGS(project->allows_prereleases ? "--pre" : NULL);
    vec_each (name, project->no_binary)
        vec_push(&lines, format("--no-binary %s", *name));
    vec_each (name, project->only_binary)
        vec_push(&lines, format("--only-binary %s", *name));
    return lines;
}

const Hashed *hashes_for(Hashes hashes, const char *name, const char *version)
{
    vec_each (hashed, hashes)
        if (same(hashed->requirement.name, name) &&
            (hashed->requirement.url || requirement_admits(&hashed->requirement, version)))
            return hashed;
    return NULL;
}
