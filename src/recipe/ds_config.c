#include "recipe/ds_config.h"

bool read_deepspeed_config(Recipe *recipe, const Node *node, Error *err)
{
    (void)err;
    vec_push(&recipe->configs, node->text);
    return true;
}

bool is_deepspeed_config(const char *path, const Catalog *catalog)
{
    (void)path, (void)catalog;
    return false;
}
