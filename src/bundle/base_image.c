#include "base/path.h"
#include "base/progress.h"
#include "base/write.h"
#include "bundle/gather.h"
#include "render/context.h"
#include "resolve/registry.h"

static const char *listed(Gathering *gathering, const char *name)
{
    name = path_join(BUNDLED_BASE, name);
    vec_push(&gathering->names, name);
    return path_join(gathering->folder, name);
}

static const char *blob_name(const char *digest)
{
    return format("blobs/%s", replaced(digest ?: "", ":", "/"));
}

static bool add_blob(Gathering *gathering, RemoteImage *image, const json_t *descriptor, Error *err)
{
    const char *digest = json_text_at(descriptor, "digest");
    return registry_download(image, digest, listed(gathering, blob_name(digest)), err);
}

static bool add_image(Gathering *gathering, Error *err)
{
    const Lock *lock = gathering->bundle->lock;
    RemoteImage image;
    if (!registry_find(lock->catalog, lock->stack.base, lock->stack.deb_arch, &image, err))
        return false;
    size_t index;
    const json_t *layer;
    json_array_foreach (json_object_get(image.manifest, "layers"), index, layer)
        if (!add_blob(gathering, &image, layer, err))
            return false;
    const json_t *list =
        json_pack("{s:i, s:[{s:s, s:s, s:I, s:{s:s}}]}", "schemaVersion", 2, "manifests", "mediaType", image.media_type,
                  "digest", image.digest, "size", (json_int_t)strlen(image.manifest_text), "annotations",
                  "org.opencontainers.image.ref.name", "latest");
    return add_blob(gathering, &image, json_object_get(image.manifest, "config"), err) &&
           file_write(listed(gathering, blob_name(image.digest)), image.manifest_text, 0666, err) &&
           file_write(listed(gathering, "index.json"), json_pretty(list), 0666, err) &&
           file_write(listed(gathering, "oci-layout"), "{\"imageLayoutVersion\": \"1.0.0\"}\n", 0666, err);
}

bool gather_base_image(Gathering *gathering, Error *err)
{
    const char *base = gathering->bundle->lock->stack.base;
    if (is_bootstrapped(&gathering->bundle->lock->stack))
        return true;
    progress("downloading %s", base);
    return add_image(gathering, err) || fail_within(err, "the base %s", base);
}
