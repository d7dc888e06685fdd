#include "recipe/secrets.h"

bool read_secret(Recipe *recipe, const Node *node, Error *err)
{
    (void)err;
    vec_push(&recipe->secrets, node->text);
    return true;
}

bool holds_no_secret(const Recipe *recipe, Error *err)
{
    (void)recipe, (void)err;
    return true;
}
