#include "recipe/conda.h"

bool read_conda_package(Recipe *recipe, const Node *node, Error *err)
{
    (void)err;
    vec_push(&recipe->conda_packages, node->text);
    return true;
}

bool read_conda_environment(Recipe *recipe, const Node *named_at, const char *path, Error *err)
{
    (void)recipe;
    return fail_at(named_at, err, "%s can't be read yet", path);
}
