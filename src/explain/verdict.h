/* What a log comes to. docs/diagnose.md describes the JSON. */
#pragma once

#include "explain/scan.h"
#include "findings/finding.h"

typedef struct {
    Knowledge knowledge;
    long lines;
    Findings findings;  /* most likely first */
    Sightings symptoms; /* lines that show a failure, and not its cause */
    Sightings harmless;
} Verdict;

Verdict verdict_from(const Lore *lore, Evidence evidence);
json_t *verdict_json(const Verdict *verdict);
const char *verdict_text(const Verdict *verdict);
