/* Every plain allocator, as a table. Each runs through the case's own API. */
#ifndef SUITES_TWIN_ALLOC_SUPPORT_H
#define SUITES_TWIN_ALLOC_SUPPORT_H

#include "fixtures/fixtures.h"

struct allocator {
    const char *name;
    struct status (*allocate)(void **memory, size_t size, unsigned flags);
    enum memory kind;
    unsigned flags; /* both APIs number them alike */
};

extern const struct allocator allocators[7];

/* Skips the test if the device lacks the allocator's kind of memory. */
struct status try_allocate(const struct allocator *allocator, void **memory, size_t size);

/* Memory that is freed when the test ends, unless it is given to free_memory() before. */
void *allocate(const struct allocator *allocator, size_t size);
const struct allocator *allocator_named(const char *name);
void own_allocation(enum memory kind, void *memory);
void free_memory(enum memory kind, void *memory);

/* The driver no longer knows the address. */
void expect_unknown_address(const void *address);

#endif
