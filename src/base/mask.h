#pragma once

/* The text, with ${NAME} back in place of the value of each variable that the address has. */
const char *without_values(const char *text, const char *address);
