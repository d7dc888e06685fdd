/* conda-forge as one stack sees it: with that Python, glibc and CUDA. */
#pragma once

#include "catalog/conda_names.h"
#include "recipe/conda_spec.h"
#include "resolve/resolver.h"

typedef struct {
    const Stack *stack;
    CondaNames names;
    const char *folder;
    Resolver client; /* opened on first use */
    Pins closure;    /* the last answer */
} Channel;

void channel_close(Channel *channel);
#define SCOPED_CHANNEL __attribute__((cleanup(channel_close))) Channel

/* A `kept` pin stays where it fits. */
bool channel_ask(Channel *channel, Strings wanted, Pins kept, Error *err);
/* Takes no later CUDA than torch's, which might need a later driver. */
bool channel_ask_within_cuda(Channel *channel, Strings wanted, Pins kept, Error *err);

/* These are about a package of the last answer. */
CondaSpecs needs_of(const Channel *channel, const char *package);
bool needs_any(const Channel *channel, const char *package, Strings names);
bool is_pythons(const Channel *channel, const char *package);
