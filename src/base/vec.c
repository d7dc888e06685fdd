#include "base/vec.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

void *vec_reserve(void *items, size_t len, size_t *cap, size_t item_size)
{
    if (items && len + 2 <= *cap)
        return items;
    *cap = 2 * len + 8;
    void *grown = arena_alloc(*cap * item_size);
    return items ? memcpy(grown, items, len * item_size) : grown;
}

void vec_sort_items(void *items, size_t len, size_t item_size, int (*compare)(const void *, const void *))
{
    if (len > 1)
        qsort(items, len, item_size, compare);
}
