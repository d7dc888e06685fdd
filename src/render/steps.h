/* What the parts of the plan share. */
#pragma once

#include "render/plan.h"

/* A file of templates/steps. */
File step_program(const char *name);
/* The step stays valid until the next is added. */
Step *add_step(Plan *plan, Stage stage, const char *title, Strings command);
/* One that leaves Python files in the environment. */
Step *add_python_step(Plan *plan, Stage stage, const char *title, Strings command);
void add_argument_file(Step *step, File file);
/* `places` are lines that name more indexes. */
Step *plan_packages(Plan *plan, Stage stage, const char *title, const char *name, Pins pins, Strings places);

/* The recipe's own, in own_steps.c. */
void plan_extension_builds(Plan *plan);
void plan_own_packages(Plan *plan);
void plan_own_commands(Plan *plan);
/* Shell lines that export `env`; no file where it is empty. */
File own_variables(const Lock *lock);
