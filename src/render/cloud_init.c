/* User data that fetches bootstrap.sh. The script itself is far over what clouds take as user data. */
#include "base/caps.h"
#include "base/sha256.h"
#include "base/url.h"
#include "base/yaml.h"
#include "render/render.h"

#define FILE_NAME "cloud-init.yaml"

static bool check_url(const char *url, Error *err)
{
    if (!url)
        return fail(err, "--target cloud-init needs --script-url URL, the address at which you will put bootstrap.sh");
    return (is_web_url(url) && made_of(url, ALNUM "-._~:/?#[]@!$&'()*+,;=%")) ||
           fail(err, "--script-url takes an http:// or https:// address, with any other characters as %%XX");
}

static bool render_cloud_init(const Plan *plan, Files *files, Error *err)
{
    Files script = {0};
    if (plan->sources->sha256 && !script_holds_archive(plan->sources))
        return fail(err,
                    "cloud-init fetches bootstrap.sh alone, which holds at most %d MiB of your files, and they come to "
                    "%zu MiB; leave the large ones out with .dockerignore, and fetch them with `run`",
                    MAX_CARRIED_BYTES >> 20, (plan->sources->size >> 20) + 1);
    if (!check_url(plan->script_url, err) || !script_target.render(plan, &script, err))
        return false;
    files_add(files, script.at[0]);
    json_t *values = json_pack("{s:s, s:s, s:s, s:s}", "summary", plan->summary, "name", plan->lock->stack.name, "url",
                               plan->script_url, "sha256", sha256_hex(script.at[0].text));
    return files_add_rendered(files, "cloud-init", FILE_NAME, values, err);
}

const Target cloud_init_target = {"cloud-init", render_cloud_init, .needs_runtime = false};
