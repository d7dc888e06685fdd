/* Which of DeepSpeed's ops a stack prebuilds. */
#pragma once

#include "solve/rules.h"

/* The rule for an op that the recipe names: this DeepSpeed has it, for a platform on which we compile. */
bool op_is_offered(const Candidate *pick, const Check *check, Why why);
/* Fills in the ops, what they need, and those that are left out. */
void choose_ops(Stack *stack);
