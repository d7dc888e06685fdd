/* The steps that turn a bare machine into the locked environment. Every target arranges these same steps. */
#pragma once

#include "base/release.h"
#include "lockfile/lock.h"

typedef struct {
    const char *name, *text;
} File;
typedef VEC(File) Files;

/* An image keeps the first and the last, and with `flavor: devel` the toolchain. */
typedef enum { STAGE_STACK, STAGE_WHEEL, STAGE_TOOLCHAIN, STAGE_OPS, STAGE_EXTENSIONS, STAGE_FINAL, STAGE_COUNT } Stage;

typedef enum { FOR_ALL, FOR_IMAGES, FOR_LIVE_HOSTS } Audience;

typedef struct {
    Stage stage;
    Audience audience;
    const char *title;
    Strings command;  /* a script among its files, and the arguments */
    Files files;      /* all that it reads, but for the library */
    size_t megabytes; /* of disk, roughly */
    bool is_offline;
} Step;

typedef struct {
    const Lock *lock;
    const char *summary;
    const char *variable, *value; /* what tells torch or DeepSpeed of the hardware; NULL for nothing */
    const char *script_url;       /* where the user will put bootstrap.sh, or NULL */
    const char *wheel_key;        /* NULL where no op is compiled */
    bool shares_runtime;          /* it is a cell, in a folder of its own name under its matrix's folder */
    bool is_bundled;              /* the folder has, or will have, a bundle's artifacts */
    File library, manifest;
    File copied;      /* the recipe's own files; it has no name where there are none */
    Files base_files; /* what base.sh reads */
    VEC(Step) steps;
    Step host_packages;      /* a live host gets all the distro's packages at once; empty if it needs none */
    Step host_driver;        /* empty without `install_driver` */
    Strings wheel;           /* wheel.sh's arguments; empty where no op is compiled */
    bool may_skip_toolchain; /* where the wheel is found */
} Plan;

/* For macOS and Windows it has no steps. */
Plan plan_make(const Lock *lock, File copied);

#define OPTEST_FOLDER "templates/runtime/optest"

/* In every file that dsrecipe renders. */
#define RENDERED_MARK "Rendered by dsrecipe " VERSION
/* The text with that mark in a comment at its top. */
const char *marked(const char *text);
