/* The command line. Only files in this folder print, or choose an exit status. */
#pragma once

#include "check/check.h"
#include "diagnose/host.h"
#include "explain/verdict.h"
#include "recipe/matrix.h"
#include "render/render.h"

typedef enum { STATUS_YES = 0, STATUS_NO = 1, STATUS_UNANSWERED = 2 } Status;

#define VERSION "0.1.0"
#define DEFAULT_RECIPE "recipe.yaml"

/* The flags of all commands. Each command's table says which it takes. */
typedef struct {
    const char *operand, *second_operand;
    const char *file, *catalog, *output, *tag, *engine, *python, *archive, *junit, *wheels, *script_url, *cell, *format;
    Strings gpus, sources, targets, upgraded;
    bool json, markdown, list, check, upgrade, detect, require_gpu, wheel, verify, push, no_hashes;
} Arguments;

typedef enum { FLAG_SWITCH, FLAG_TEXT, FLAG_LIST } FlagKind;

typedef struct {
    const char *name;
    char letter;
    FlagKind kind;
    size_t offset; /* in Arguments */
    const char *placeholder, *help;
} Flag;

#define SWITCH(name, member, help)                                    \
    {                                                                 \
        name, 0, FLAG_SWITCH, offsetof(Arguments, member), NULL, help \
    }
#define TEXT_FLAG(name, letter, member, placeholder, help)                      \
    {                                                                           \
        name, letter, FLAG_TEXT, offsetof(Arguments, member), placeholder, help \
    }
#define LIST_FLAG(name, member, placeholder, help)                         \
    {                                                                      \
        name, 0, FLAG_LIST, offsetof(Arguments, member), placeholder, help \
    }

#define OUTPUT_FLAG TEXT_FLAG("output", 'o', output, "DIR", "where to render (default: images/NAME)")
#define ENGINE_FLAG \
    TEXT_FLAG("engine", 0, engine, "NAME", "docker, podman, buildah (default: the first that works), or apptainer")
#define REQUIRE_GPU_FLAG SWITCH("require-gpu", require_gpu, "fail the check where there is no GPU")

typedef struct {
    const char *name, *summary;
    const char *operand; /* what its optional operand is called, or its two; or NULL */
    const Flag *flags;   /* ends with a zeroed one */
    Status (*run)(const Arguments *arguments);
} Command;

extern const Command init_command, solve_command, lock_command, render_command, build_command, check_command,
    bundle_command, export_command, diff_command, sbom_command, doctor_command, explain_command, catalog_command;

int command_line_run(int argc, char **argv);

/* Sets `wants_help` instead of filling in the rest, where -h or --help is given. */
bool arguments_parse(const Command *command, Strings words, Arguments *arguments, bool *wants_help, Error *err);
void print_command_help(const Command *command);

/* What the commands share. */

/* Prints the error, and gives the status that goes with it. */
Status give_up(const Error *err);
/* With --cell, it is that one recipe. */
const Matrix *open_matrix(const Arguments *arguments, Error *err);
const Recipe *open_recipe(const Arguments *arguments, Error *err);
const Lore *open_lore(const Arguments *arguments, Error *err);
const Lock *open_lock(const Arguments *arguments, Error *err);
const Lock *open_lock_of(const Arguments *arguments, const Recipe *recipe, Error *err);
/* With no recipe to hold it to. "-" is standard input. */
const Lock *open_lock_alone(const char *path, Error *err);
const char *output_folder(const Arguments *arguments, const Lock *lock);
bool uses_apptainer(const Arguments *arguments);
/* A tag, or Apptainer's file. */
const char *default_image(const Arguments *arguments, const Lock *lock);
/* Writes the commented recipe for a machine. Never overwrites one. */
bool write_default_recipe(const char *path, const Catalog *catalog, const Host *host, Error *err);
Status print_report(const Arguments *arguments, const Report *report);
