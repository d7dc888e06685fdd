#pragma once

/* Without this user's name and home, this host's name, other people's homes, credentials and tokens. */
const char *redacted(const char *text);
