/* The signatures in RPMs, through rpmkeys. Each keyring is a database of our own, in the resolver's folder. */
#pragma once

#include "resolve/resolver.h"
#include "resolve/signing_keys.h"

/* Makes a keyring of that name, with those keys alone. */
bool rpm_trust(const Resolver *resolver, const char *keyring, SigningKeys keys, Error *err);
/* Fails unless every file is whole, and signed by a key of that keyring. */
bool rpm_verify(const Resolver *resolver, const char *keyring, Strings files, Error *err);
