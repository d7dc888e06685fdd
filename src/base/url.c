#include "base/url.h"

#include "base/text.h"

const char *without_credentials(const char *text)
{
    Buffer clean = {0};
    for (const char *scheme_end; (scheme_end = strstr(text, "://"));) {
        const char *authority = scheme_end + 3;
        const char *at = memrchr(authority, '@', strcspn(authority, "/" BLANKS));
        if (at && starts_with(at, "@sha256:")) /* an image's digest */
            at = memrchr(authority, '@', (size_t)(at - authority));
        buffer_append(&clean, text, (size_t)(authority - text));
        buffer_add(&clean, at ? "****" : "");
        text = at ? at : authority;
    }
    buffer_add(&clean, text);
    return buffer_text(&clean);
}

const char *url_escaped(const char *text)
{
    Buffer escaped = {0};
    for (const char *c = text; *c; c++)
        buffer_printf(&escaped, strchr(ALNUM "-._~", *c) ? "%c" : "%%%02X", (unsigned char)*c);
    return buffer_text(&escaped);
}
