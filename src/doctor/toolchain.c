#include "doctor/toolchain.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/settings.h"
#include "catalog/catalog.h"
#include "findings/readings.h"

enum { TOOL_SECONDS = 4 };

static const char *output_of(const char *program, const char *argument)
{
    Process process = {.argv = STRINGS(program, argument), .time_limit = TOOL_SECONDS, .may_hang = true};
    return process_succeed(&process, &(Error){0}) ? process.output : NULL;
}

/* As torch.utils.cpp_extension does. */
static Toolchain find_cuda_home(void)
{
    const char *variable = setting("CUDA_HOME") ? "CUDA_HOME" : "CUDA_PATH", *nvcc = program_path("nvcc");
    if (setting(variable))
        return (Toolchain){setting(variable), variable, .is_named = true};
    if (nvcc)
        return (Toolchain){path_folder(path_folder(nvcc)), .chosen_by = "the nvcc on PATH"};
    return folder_exists("/usr/local/cuda") ? (Toolchain){"/usr/local/cuda", .chosen_by = "default"} : (Toolchain){0};
}

static void find_compiler(Toolchain *toolchain)
{
    /* CXX may be "ccache g++". */
    Strings words = split(setting("CXX") ?: "", BLANKS);
    const char *name = words.len ? words.at[words.len > 1 && *words.at[1] != '-'] : "c++";
    toolchain->compiler = strchr(name, '/') ? name : program_path(name);
    const char *banner = toolchain->compiler ? output_of(toolchain->compiler, "--version") : NULL;
    if (!banner)
        toolchain->compiler = NULL;
    else if (!strstr(banner, "clang") && strchr(before(banner, "\n"), ')'))
        toolchain->gcc = version_in(strchr(banner, ')')).text;
}

Toolchain toolchain_find(void)
{
    Toolchain toolchain = find_cuda_home();
    const char *nvcc = toolchain.cuda_home ? path_join(toolchain.cuda_home, "bin/nvcc") : NULL,
               *banner = nvcc ? output_of(nvcc, "-V") : NULL;
    toolchain.nvcc = banner ? nvcc : NULL;
    toolchain.toolkit = banner ? version_in(strstr(banner, "release ")).text : NULL;
    find_compiler(&toolchain);
    toolchain.ninja = program_path("ninja");
    return toolchain;
}

const char *toolchain_libstdcxx(const Toolchain *toolchain)
{
    const char *path = trimmed(output_of(toolchain->compiler, "-print-file-name=libstdc++.so.6") ?: "");
    return *path == '/' ? path : NULL;
}

Versions toolchain_targets(const Toolchain *toolchain)
{
    Versions targets = {0};
    Version target;
    Strings names = split(output_of(toolchain->nvcc, "--list-gpu-arch") ?: "", BLANKS);
    vec_each (name, names)
        if (build_name_parse(replaced(*name, "compute_", "cu"), &target))
            vec_push(&targets, target);
    return targets;
}
