/* Sequences about one family of calls, which are the same for every seed. */
#include "fixtures/harness/declare.h"
#include "fixtures/harness/expect.h"
#include "fixtures/sequence_calls/table.h"
#include "fixtures/sequence_model/graph.h"
#include "fixtures/sequences/search.h"

static bool is_subject(const struct row *row, const void *runtime)
{
    return is_in_family(row, family_name(computed_row(family_name))) &&
           is_runtime_row(row) == *(const bool *)runtime && !(row->operation.traits & VERY_COSTLY);
}

static bool has_row(bool runtime, unsigned needs)
{
    const struct row_list rows = all_rows();

    for (size_t i = 0; i < rows.count; i++)
        if (is_subject(rows.list[i], &runtime) && (rows.list[i]->operation.needs & needs) == needs)
            return true;
    return false;
}

static bool can_be_large(const struct row *row, const void *unused)
{
    const struct operation *operation = &row->operation;

    (void)unused;
    return (operation->to & LINEAR) && operation->from != IN_ARRAY && !operation->refusal &&
           !(operation->traits & ONE_ELEMENT) && !operation->draw;
}

/* Launches of graphs in several streams lengthen lists that the driver keeps and uses again. That
 * can go on for longer than a test does, so leak_graph.c watches them, in one stream. */
static bool starts_no_graph(const struct row *row, const void *unused)
{
    (void)unused;
    return row->operation.predict != predict_graph_launch &&
           row->operation.predict != predict_upload;
}

static void check_family(bool runtime)
{
    struct sequence_search *search = new_sequence_search(runtime, has_row(runtime, OWNS_CONTEXT));
    struct style style = plain_style(search);
    const uint64_t seed = runtime;

    style.subject = select_rows(search->rows, is_subject, &runtime);
    if (!style.subject.count)
        SKIP("needs a device with the calls of this family; found one with none");
    style.showing = IN_BATCHES;

    /* Calls pass 2^8 uses, and those that only ask pass 2^16. */
    struct style sweep = style;
    sweep.calls_of_each = 260;
    sweep.largest = 1 << 20;
    sweep.times = 65600;
    try_alone(search, &sweep, seed);

    style.is_thrifty = true;
    struct style large = style;
    large.subject = select_rows(style.subject, can_be_large, NULL);
    large.calls_of_each = 24;
    large.smallest = sweep.largest;
    large.largest = 17 << 20;
    try_alone(search, &large, seed);

    style.calls_of_each = 16;
    style.times = 2000;
    try_in_lockstep(search, &style, seed);
    expect_no_counterexamples(&search->found);

    style.subject = select_rows(style.subject, starts_no_graph, NULL);
    style.calls_of_each = 24;
    style.times = 0;
    style.showing = NOT_AT_ALL;
    style.has_second_thread = false;
    expect_no_leak_in_sequence(search, &style, seed);
}

static bool has_driver_rows(void)
{
    return has_row(false, 0);
}

static bool has_runtime_rows(void)
{
    return has_row(true, 0);
}

TEST(sequence, family, driver, .needs = GATES, .over = {COMPUTED_AXIS(family_name)},
     .where = has_driver_rows, .seconds = 60,
     .promise = "The driver's calls do what the model says, at every size, on any thread and on "
                "several at once, and leak nothing.")
{
    check_family(false);
}

TEST(sequence, family, runtime, .needs = GATES | RUNTIME, .over = {COMPUTED_AXIS(family_name)},
     .where = has_runtime_rows, .seconds = 60,
     .promise = "The runtime's calls do what the model says, at every size, on any thread and on "
                "several at once, and leak nothing.")
{
    check_family(true);
}
