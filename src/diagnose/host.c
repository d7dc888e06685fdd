#include "diagnose/host.h"

#include <sys/utsname.h>

#include "base/os_release.h"
#include "base/process.h"

enum { NVIDIA_SMI_SECONDS = 10 };

static const Distro *detect_distro(const Catalog *catalog)
{
    const char *id = os_release_value("ID"), *version = os_release_value("VERSION_ID");
    if (!id || !version)
        return NULL;
    const Distro *exact = catalog_distro(catalog, format("%s-%s", id, version));
    return exact ? exact : catalog_distro(catalog, format("%s-%s", id, before(version, ".")));
}

static void detect_gpus(const Catalog *catalog, Host *host)
{
    Process query = {
        .argv = STRINGS("nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"),
        .time_limit = NVIDIA_SMI_SECONDS,
    };
    if (!process_succeed(&query, &(Error){0}))
        return;
    Strings lines = split(query.output, "\r\n");
    vec_each (line, lines) {
        Strings columns = split(*line, ",");
        Version driver;
        if (columns.len != 3 || !version_parse(trimmed(columns.at[2]), &driver))
            continue;
        const Gpu *named = catalog_gpu(catalog, trimmed(columns.at[0]));
        const Gpu *gpu = named ? named : catalog_gpu(catalog, trimmed(columns.at[1]));
        if (gpu)
            vec_push(&host->gpus, gpu->fact.id);
        host->driver = driver.text;
    }
    host->gpus = strings_as_set(host->gpus);
}

Host host_detect(const Catalog *catalog)
{
    struct utsname system;
    Host host = {.distro = detect_distro(catalog)};
    if (uname(&system) == 0)
        host.arch = catalog_arch(catalog, system.machine);
    detect_gpus(catalog, &host);
    return host;
}
