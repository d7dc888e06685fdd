#include "lockfile/image_name.h"

#include "base/sha256.h"

bool image_name_parse(const char *text, ImageName *name, Error *err)
{
    const char *at = strchr(text, '@'), *path = before(text, "@"), *first = before(path, "/");
    *name = (ImageName){.registry = DOCKER_HUB, .digest = at ? at + 1 : NULL};
    const char *slash = strchr(path, '/');
    if (slash && (strpbrk(first, ".:") || same(first, "localhost"))) {
        name->registry = same(first, "index." DOCKER_HUB) ? DOCKER_HUB : first;
        path = slash + 1;
    }
    name->repository = before(path, ":");
    name->tag = strchr(path, ':') ? strchr(path, ':') + 1 : NULL;
    if (!made_of(name->repository, LOWER DIGITS "._-/") || strstr(format("/%s/", name->repository), "//") ||
        strstr(name->repository, "..") || (name->tag && !made_of(name->tag, ALNUM "._-")) ||
        (at && !sha256_in_digest(name->digest)))
        return fail(err, "'%s' is not the name of an image, as in registry.example/team/name:tag, in lowercase", text);
    if (same(name->registry, DOCKER_HUB) && !strchr(name->repository, '/'))
        name->repository = format("library/%s", name->repository);
    return true;
}

const char *image_name_text(ImageName name)
{
    return format("%s/%s%s%s%s%s", name.registry, name.repository, name.tag ? ":" : "", name.tag ?: "",
                  name.digest ? "@" : "", name.digest ?: "");
}

bool image_is_on_loopback(const char *text)
{
    ImageName name;
    const char *host = image_name_parse(text, &name, &(Error){0}) ? before(name.registry, ":") : "";
    return same(host, "localhost") || (starts_with(host, "127.") && made_of(host, DIGITS "."));
}

const char *image_without_tag(const char *text)
{
    const char *digest = strchr(text, '@'), *repository = before(text, "@"), *colon = strrchr(repository, ':');
    bool has_both = digest && colon && !strchr(colon, '/');
    return has_both ? format("%.*s%s", (int)(colon - repository), repository, digest) : text;
}
