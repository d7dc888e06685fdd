#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

/* One malloc for each allocation, so that AddressSanitizer sees every boundary. */
struct ArenaBlock {
    struct ArenaBlock *previous;
    max_align_t payload[];
};

static struct ArenaBlock *newest;

void *arena_alloc(size_t size)
{
    struct ArenaBlock *block = calloc(1, sizeof *block + size);
    if (!block)
        abort();
    block->previous = newest;
    newest = block;
    return block->payload;
}

void *arena_copy(const void *bytes, size_t size)
{
    return memcpy(arena_alloc(size), bytes, size);
}

ArenaMark arena_mark(void)
{
    return newest;
}

void arena_release(ArenaMark mark)
{
    while (newest != mark) {
        struct ArenaBlock *block = newest;
        newest = block->previous;
        free(block);
    }
}
