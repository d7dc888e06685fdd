/* From the files that `requirements` names to the recipe's keys. */
#pragma once

#include "recipe/keys.h"

/* In place of the files' names, `requirements` gets their lines. All else in them goes to the key that means the same.
 */
bool expand_requirements(Recipe *recipe, Error *err);

/* For the reader of each kind of file. `place` is where the file says it. */

/* A list of texts, each as a line of a requirements.txt. */
bool read_requirement_lines(Recipe *recipe, const Node *lines, Error *err);
/* One more item of a key that takes a list. */
void give_item(Recipe *recipe, Key key, const Node *place, const char *text);
/* Narrows `python` or `cuda` to what pip's specifiers admit, such as ">=3.10.4" or "==12.4.*". */
bool give_range(Recipe *recipe, Key key, const Node *place, const char *specifiers, Error *err);

/* What builds the project of that pyproject.toml, which may be an empty map. */
bool read_build_requires(const Node *pyproject, Strings *requires, Error *err);
/* By a file's name. */
bool is_pylock(const char *name);
