#pragma once

/* Hides the user and password of every URL in the text. */
const char *without_credentials(const char *text);
/* All but letters, digits and -._~ as %XX. */
const char *url_escaped(const char *text);
