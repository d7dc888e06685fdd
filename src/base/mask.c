#include "base/mask.h"

#include "base/settings.h"

const char *without_values(const char *text, const char *address)
{
    Strings names = variables_in(address);
    vec_each (name, names)
        if (setting(*name))
            text = replaced(text, setting(*name), format("${%s}", *name));
    return text;
}
