#include "pyspec/pep440.h"

#include "base/order.h"
#include "base/text.h"

/* Its pre-releases come before the release, and its post-releases before the next. A build is no other release. */
static const char *as_dpkg_version(const char *version)
{
    static const char *const spellings[][2] = {{"!", ":"},  {".dev", "~~"}, {".post", "p"},
                                               {"a", "~a"}, {"b", "~b"},    {"rc", "~c"}};
    version = before(version, "+");
    for (size_t i = 0; i < COUNT(spellings); i++)
        version = replaced(version, spellings[i][0], spellings[i][1]);
    return version;
}

bool pep440_is_older(const char *a, const char *b)
{
    return release_is_older(as_dpkg_version(a), as_dpkg_version(b));
}
