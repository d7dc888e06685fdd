/* docker, podman and buildah, and the settings under which they can start a container here. */
#pragma once

#include "base/process.h"

typedef enum { ENGINE_DOCKER, ENGINE_PODMAN, ENGINE_BUILDAH, ENGINE_COUNT } EngineKind;
extern const char *const engine_names[ENGINE_COUNT + 1];

typedef struct {
    EngineKind kind;
    const char *program;
    Strings global_options; /* before the verb */
    Strings options;        /* after it, for building and running alike */
} Engine;

typedef VEC(Engine) Engines;

/* Each installed engine, or only the named one, under each setting worth trying: the plainest first. */
bool engine_candidates(const char *name, Engines *engines, Error *err);

/* The first candidate for which `works` holds. The error has what each engine's first and last setting ran into. */
typedef bool EngineProbe(const Engine *engine, void *context, Error *err);
bool engine_choose(Engines candidates, EngineProbe *works, void *context, Engine *chosen, Error *err);

/* What engines said, with the fix where Docker's socket is closed to this user. */
const char *engine_complaint(const char *said);
/* How to get a current release of that engine on this machine, or another engine where the distro has none. */
const char *engine_advice(EngineKind kind);

Process engine_command(const Engine *engine, Strings arguments);
/* The program and its settings, as they would be typed. */
const char *engine_label(const Engine *engine);
/* The candidates that see the images which this engine builds. Another may hold an older one of the same name. */
Engines engines_sharing_images(Engines candidates, const Engine *engine);
/* What a user may name: these, and Apptainer. */
Strings engine_choices(void);
