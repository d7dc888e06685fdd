#include "resolve/locate.h"

#include "base/scratch.h"
#include "lockfile/export.h"
#include "resolve/uv.h"

bool locate_environment(const Lock *lock, Pins *located, Error *err)
{
    SCRATCH folder = scratch_make(err);
    Pins pins = environment_pins(lock);
    Uv uv;
    return folder && uv_open(&uv, folder, err) &&
           uv_locate(&uv, lock, pins, places_for(lock, pins, pytorch_index(lock)), located, err);
}
