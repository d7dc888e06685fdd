/* Addresses, and the settings that take their place. */
#include <ctype.h>

#include "base/process.h"
#include "catalog/catalog.h"

const Repository *catalog_repository(const Catalog *catalog, const char *name)
{
    vec_each (repository, catalog->repositories)
        if (same(repository->fact.id, name))
            return repository;
    return NULL;
}

const char *repository_setting(const Repository *repository, const char *what)
{
    char *name = format("DSRECIPE_%s_%s", repository->fact.id, what);
    for (char *c = name; *c; c++)
        *c = *c == '-' ? '_' : (char)toupper((unsigned char)*c);
    return setting(name);
}

const char *repository_url(const Repository *repository, const Arch *arch)
{
    const char *mirror = repository_setting(repository, "MIRROR");
    if (mirror)
        return ends_with(mirror, "/") ? slice(mirror, strlen(mirror) - 1) : mirror;
    const ForArch *own = arch ? for_arch(repository->url_on, arch) : NULL;
    return own ? own->text : repository->url;
}
