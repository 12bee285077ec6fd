/* The cases that the globs and flags ask for. */
#pragma once

#include "fixtures/harness/catalog.h"
#include "runner/base/options.h"

#include <stdint.h>

struct case_list {
    const struct test_case **cases; /* by name */
    size_t count;
};

struct named_case {
    const struct test_case *test_case;
    long long seed;
};

struct selection {
    struct case_list all;   /* in this program */
    struct case_list whole; /* of all shards together */
    struct case_list shard;
    uint64_t hash;               /* of the names in `whole` */
    struct named_case *sequence; /* for --in-order: as on the command line */
    size_t sequence_length;
};

/* Complains if a glob, or the command line as a whole, selects nothing. */
bool select_cases(struct selection *selection, const struct options *options);
void selection_free(struct selection *selection);

/* Of cases that are in order of name. selection_free() frees such lists. */
struct case_list list_cases(const struct test_case *cases, size_t count);

bool is_perf(const struct test_case *test_case);
bool selects_any_of(const char *glob, const struct case_list *list);
