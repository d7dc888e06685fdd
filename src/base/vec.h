/* Typed arrays that grow in the arena. A zeroed one is empty. */
#pragma once

#include <stddef.h>

#define VEC(Type)        \
    struct {             \
        Type *at;        \
        size_t len, cap; \
    }

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Appends a value. A zeroed slot always follows the last, so a VEC of strings is an argv. */
#define vec_push(vec, ...)                                                      \
    do {                                                                        \
        __typeof__(vec) vec_ = (vec);                                           \
        __typeof__(*vec_->at) value_ = __VA_ARGS__;                             \
        vec_->at = vec_reserve(vec_->at, vec_->len, &vec_->cap, sizeof value_); \
        vec_->at[vec_->len++] = value_;                                         \
    } while (0)

/* Loops with `item` pointing at each element. */
#define vec_each(item, vec) for (__typeof__(*(vec).at) *item = (vec).at; item && item < (vec).at + (vec).len; item++)

#define vec_sort(vec, compare) vec_sort_items((vec)->at, (vec)->len, sizeof *(vec)->at, compare)

void *vec_reserve(void *items, size_t len, size_t *cap, size_t item_size) __attribute__((returns_nonnull));
void vec_sort_items(void *items, size_t len, size_t item_size, int (*compare)(const void *, const void *));
