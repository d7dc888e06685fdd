#include "lockfile/sbom.h"

#include <stdio.h>

#include "base/file.h"
#include "cmd/command.h"

static bool run(const Arguments *arguments, Error *err)
{
    const char *beside = lock_path_for(arguments->file);
    bool is_alone = !file_exists(arguments->file) && file_exists(beside);
    const Lock *lock =
        arguments->operand || is_alone ? open_lock_alone(arguments->operand ?: beside, err) : open_lock(arguments, err);
    if (!lock)
        return false;
    puts(json_pretty(sbom_json(lock, "dsrecipe-" VERSION)));
    return true;
}

const Command sbom_command = {
    .name = "sbom",
    .summary = "Print an SPDX bill of materials from the lock.",
    .details = "Lists every package with its hash, as SPDX 2.3 in JSON. It needs no network.",
    .examples = {"dsrecipe sbom >sbom.json"},
    .operand = "LOCK",
    .run = run,
};
