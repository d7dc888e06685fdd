/* What the two halves of the lock's format share. */
#pragma once

#include "lock/lock.h"

/* A lock may have been edited, and its words end up in pip's and apt's input. */
NodeReader read_word, read_words;
/* A map to strings or to lists of them, as a json_t. */
NodeReader read_object;
NodeReader read_stack;
