/* A repository's signing keys, which count only under the fingerprints that the catalog has. */
#pragma once

#include "catalog/catalog.h"

/* How the error starts, before the repository's name. It reaches `lock` from a worker, as text. */
#define KEY_OUT_OF_REACH "can't fetch the key of "

typedef struct {
    const Repository *repository;
    const char *url;
    Strings fingerprints;
} SigningKeys;

SigningKeys distro_keys(const Catalog *catalog, const Distro *distro, const Arch *arch);
SigningKeys nvidia_keys(const Catalog *catalog, const Distro *distro, const Arch *arch);

/* Fetches them and writes them to `path`, as text if that ends in .asc.
 * A file in DSRECIPE_<ID>_KEYRING is taken in their place, whatever keys it holds. */
bool signing_keys_write(SigningKeys keys, const char *path, Error *err);
