#include "runner/plan/selection.h"

#include "lib/cubind.h"
#include "runner/base/errors.h"
#include "runner/base/glob.h"
#include "runner/base/text.h"
#include "runner/plan/function_index.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool is_perf(const struct test_case *test_case)
{
    return starts_with(test_case->name, "perf.");
}

static bool is_named_by(const char *glob, const struct test_case *test_case)
{
    return (!is_perf(test_case) || starts_with(glob, "perf")) &&
           glob_selects(glob, test_case->name);
}

/* A soak heats the GPU with these, and plots their throughput. */
static bool is_load(const struct test_case *test_case)
{
    return is_named_by("perf.arithmetic", test_case) || is_named_by("perf.memory", test_case);
}

static bool is_named(const struct test_case *test_case, const struct options *options)
{
    const struct words *globs = &options->operands;

    for (size_t i = 0; i < globs->count; i++)
        if (is_named_by(globs->items[i], test_case))
            return true;
    return globs->count == 0 &&
           (is_named_by("*", test_case) || (options->duration && is_load(test_case)));
}

/* An export, such as cuMemAlloc_v2, stands for the name that a program writes. */
static const char *as_written(const char *glob)
{
    struct cubind_function function;

    return cubind_find_function(glob, &function) ? function.name : glob;
}

static bool tests_function(const struct test_case *test_case, const char *glob)
{
    char *names = functions_of_case(test_case);
    struct cubind_function function;
    bool does = false;

    for (const char *rest = names; *rest && !does;) {
        char *name = take_until(&rest, " ");
        does = glob_matches(glob, name) && cubind_find_function(name, &function);
        free(name);
    }
    free(names);
    return does;
}

static bool tests_any_function(const struct test_case *test_case, const struct words *globs)
{
    for (size_t i = 0; i < globs->count; i++)
        if (tests_function(test_case, as_written(globs->items[i])))
            return true;
    return false;
}

/* NULL if the flags let the case in. */
static const char *why_left_out(const struct test_case *test_case, const struct options *options)
{
    unsigned traits = case_traits(test_case);

    if (traits & DISRUPTIVE && !options->disruptive)
        return "needs --disruptive";
    if (traits & STRESS && options->level != LEVEL_STRESS)
        return "needs --level stress";
    if (!(traits & SMOKE) && options->level == LEVEL_SMOKE)
        return "is not at --level smoke";
    if (traits & OBSERVED && options->no_observed)
        return "is left out by --no-observed";
    for (size_t i = 0; i < options->excluded.count; i++)
        if (glob_selects(options->excluded.items[i], test_case->name))
            return "is left out by --exclude";
    if (options->functions.count && !tests_any_function(test_case, &options->functions))
        return "tests no function that --function names";
    return NULL;
}

static const struct test_case *first_named_by(const char *glob)
{
    size_t count = 0;
    const struct test_case *cases = all_cases(&count);

    for (size_t i = 0; i < count; i++)
        if (is_named_by(glob, &cases[i]))
            return &cases[i];
    return NULL;
}

/* A mistyped glob beside good ones would otherwise drop tests with no one told. */
static bool check_globs(const struct words *globs)
{
    for (size_t i = 0; i < globs->count; i++)
        if (!first_named_by(globs->items[i]))
            return complain("no test matches '%s'; `list` shows the names, and `info` the modules "
                            "that this build lacks",
                            globs->items[i]);
    return true;
}

static bool check_function(const char *glob, const struct case_list *all)
{
    struct cubind_function function;

    for (size_t i = 0; i < all->count; i++)
        if (tests_function(all->cases[i], glob))
            return true;
    if (cubind_find_function(glob, &function))
        return complain("no test calls %s", glob);
    return complain("no tested function matches '%s'; write a name as in the header", glob);
}

static bool explain_emptiness(const struct options *options)
{
    const struct words *globs = &options->operands;
    const struct test_case *example = first_named_by(globs->count ? globs->items[0] : "*");

    if (!example)
        return complain("this program holds no tests");
    return complain("no test is selected: %s, for one, %s", example->name,
                    why_left_out(example, options));
}

/* NAME, or NAME@SEED. */
static bool read_named_case(const char *word, const struct options *options,
                            struct named_case *named)
{
    const char *seed = strchr(word, '@');
    char *name = format_string("%.*s", (int)strcspn(word, "@"), word), *rest = NULL;

    *named = (struct named_case){find_case(name), options->seed};
    free(name);
    if (!named->test_case)
        return complain("--in-order takes whole names, and there is no test '%s'", word);
    if (why_left_out(named->test_case, options))
        return complain("%s %s", named->test_case->name, why_left_out(named->test_case, options));
    if (!seed)
        return true;
    errno = 0;
    named->seed = strtoll(seed + 1, &rest, 10);
    return (isdigit((unsigned char)seed[1]) && !*rest && !errno) ||
           complain("a seed from 0 to 2^63 - 1 must follow the @ in '%s'", word);
}

static bool read_sequence(struct selection *selection, const struct options *options)
{
    const struct words *names = &options->operands;

    if (options->shuffle || options->isolate || options->resume || options->repeat > 1 ||
        options->shard.count > 1 || options->device == ALL_DEVICES)
        return complain("--in-order runs its tests in one process, so it cannot go with --shuffle, "
                        "--isolate, --resume, --repeat, --shard or --device all");
    if (names->count == 0)
        return complain("--in-order needs the names of tests");
    selection->sequence = new_zeroed(names->count, sizeof *selection->sequence);
    selection->sequence_length = names->count;
    for (size_t i = 0; i < names->count; i++)
        if (!read_named_case(names->items[i], options, &selection->sequence[i]))
            return false;
    return true;
}

static bool is_wanted(const struct selection *selection, const struct test_case *test_case,
                      const struct options *options)
{
    for (size_t i = 0; i < selection->sequence_length; i++)
        if (selection->sequence[i].test_case == test_case)
            return true;
    return !options->in_order && is_named(test_case, options) && !why_left_out(test_case, options);
}

struct case_list list_cases(const struct test_case *cases, size_t count)
{
    struct case_list list = {new_zeroed(count, sizeof(struct test_case *)), count};

    for (size_t i = 0; i < count; i++)
        list.cases[i] = &cases[i];
    return list;
}

bool select_cases(struct selection *selection, const struct options *options)
{
    size_t count = 0;
    const struct test_case *cases = all_cases(&count);
    struct case_list *whole = &selection->whole, *shard = &selection->shard;

    *selection = (struct selection){.all = list_cases(cases, count),
                                    .whole.cases = new_zeroed(count, sizeof(struct test_case *)),
                                    .shard.cases = new_zeroed(count, sizeof(struct test_case *)),
                                    .hash = HASH_START};
    if (!(options->in_order ? read_sequence(selection, options) : check_globs(&options->operands)))
        return false;
    for (size_t i = 0; i < options->functions.count; i++)
        if (!check_function(as_written(options->functions.items[i]), &selection->all))
            return false;
    for (size_t i = 0; i < count; i++) {
        if (!is_wanted(selection, &cases[i], options))
            continue;
        /* Dealt like cards: neighbours cost about the same, so shards match in time as well. */
        if (whole->count % (size_t)options->shard.count == (size_t)options->shard.index - 1)
            shard->cases[shard->count++] = &cases[i];
        whole->cases[whole->count++] = &cases[i];
        selection->hash = hash_string(selection->hash, cases[i].name);
    }
    return whole->count > 0 || explain_emptiness(options);
}

void selection_free(struct selection *selection)
{
    free(selection->all.cases);
    free(selection->whole.cases);
    free(selection->shard.cases);
    free(selection->sequence);
}

/* The names that start as the glob does stand together, and a binary search finds the first. */
bool selects_any_of(const char *glob, const struct case_list *list)
{
    size_t literal = glob_literal_length(glob), first = 0;

    for (size_t end = list->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strncmp(list->cases[middle]->name, glob, literal) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < list->count && !strncmp(list->cases[i]->name, glob, literal); i++)
        if (glob_selects(glob, list->cases[i]->name))
            return true;
    return false;
}
