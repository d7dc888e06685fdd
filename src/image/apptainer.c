#include "image/apptainer.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "base/client.h"

static bool lacks_a_capability(void)
{
    int held = 1;
    for (unsigned long capability = 0; held == 1; capability++)
        held = prctl(PR_CAPBSET_READ, capability);
    return held == 0; /* past the last one, it is an error instead */
}

bool apptainer_command(Strings *command, Error *err)
{
    const char *program = client_require("apptainer", err);
    if (!program)
        return false;
    /* As root it asks for every capability, which a CI container seldom has. There it runs as it does for any user. */
    *command =
        geteuid() == 0 && lacks_a_capability() ? STRINGS("unshare", "--map-root-user", program) : STRINGS(program);
    return true;
}
