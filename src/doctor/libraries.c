/* Libraries on LD_LIBRARY_PATH that hide the ones in NVIDIA's wheels. */
#include "base/file.h"
#include "base/path.h"
#include "doctor/doctor.h"

static const char *first_on_path(const Environment *environment, const char *name)
{
    vec_each (folder, environment->library_path)
        if (file_exists(path_join(*folder, name)))
            return path_join(*folder, name);
    return NULL;
}

/* An RPATH comes before the library path, and a library that torch doesn't need can hide nothing from it. */
static bool would_be_loaded(const Diagnosis *diagnosis, const char *path)
{
    const Loader *loader = &diagnosis->inspection.with_torch;
    bool knows_torch = false;
    vec_each (loaded, loader->loaded) {
        if (same(path_real((*loaded)->path), path_real(path)))
            return true;
        knows_torch |= same((*loaded)->name, "libtorch_python.so");
    }
    return !knows_torch;
}

/* libnvJitLink.so.12 comes in nvidia-nvjitlink or nvidia-nvjitlink-cu12. */
static Version wheel_version(const Python *python, const char *library)
{
    const char *wheel = format("nvidia-%s", lowercase(before(library + strlen("lib"), "._")));
    vec_each (package, python->packages)
        if (same(package->name, wheel) || starts_with(package->name, format("%s-cu", wheel)))
            return version_in(package->version);
    return (Version){0};
}

static void examine_library(Diagnosis *diagnosis, const char *own)
{
    const char *name = path_name(own), *other = first_on_path(&diagnosis->python.environment, name);
    if (!other || same(path_real(other), path_real(own)) || !would_be_loaded(diagnosis, other))
        return;
    Version theirs = version_in(strstr(path_name(path_real(other)), ".so.")),
            ours = wheel_version(&diagnosis->python, name);
    if (theirs.length > 1 && ours.length && !version_less(theirs, version_cut(ours, 2)))
        vec_push(&diagnosis->notes, format("torch gets %s in place of its own, which is no newer.", other));
    else
        report(diagnosis, SEEN(starts_with(name, "libnvJitLink") ? "nvjitlink-hidden" : "library-hidden", "path",
                               path_real(other), "ours", ours.text ?: "one"));
}

void examine_libraries(Diagnosis *diagnosis)
{
    const Environment *environment = &diagnosis->python.environment;
    if (!environment->torch || !environment->library_path.len)
        return;
    Strings folders = nvidia_folders(environment);
    vec_push(&folders, path_join(environment->torch, "lib"));
    vec_each (folder, folders) {
        Strings names = folder_list(*folder);
        vec_each (name, names)
            if (starts_with(*name, "lib") && strstr(*name, ".so"))
                examine_library(diagnosis, path_join(*folder, *name));
    }
}
