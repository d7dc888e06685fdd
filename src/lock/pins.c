#include "lock/pins.h"

const Pin *pins_find(Pins pins, const char *name)
{
    vec_each (pin, pins)
        if (same(pin->name, name))
            return pin;
    return NULL;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const Pin *)a)->name, ((const Pin *)b)->name);
}

Pins pins_beyond(Pins pins, Pins lower)
{
    Pins beyond = {0};
    vec_each (pin, pins) {
        const Pin *below = pins_find(lower, pin->name);
        if (!below || !same(below->version, pin->version))
            vec_push(&beyond, *pin);
    }
    vec_sort(&beyond, by_name);
    return beyond;
}

Pins pins_overlay(Pins lower, Pins upper)
{
    Pins both = {0};
    vec_each (pin, upper)
        vec_push(&both, *pin);
    vec_each (pin, lower)
        if (!pins_find(upper, pin->name))
            vec_push(&both, *pin);
    vec_sort(&both, by_name);
    return both;
}

Pins pins_except(Pins pins, Strings names)
{
    Pins rest = {0};
    vec_each (pin, pins)
        if (!strings_have(names, pin->name))
            vec_push(&rest, *pin);
    return rest;
}

bool pin_is_sdist(const Pin *pin)
{
    return !ends_with(pin->files.at[0].name, ".whl");
}
