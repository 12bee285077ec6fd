/* Generated sequences with no GPU: the model, the generator, the shrinker and the printer. */
#include "fixtures/harness/cleanup.h"
#include "fixtures/harness/declare.h"
#include "fixtures/harness/scratch.h"
#include "fixtures/ptx/load.h"
#include "fixtures/sequence_calls/table.h"
#include "fixtures/sequence_model/graph.h"
#include "fixtures/sequence_model/predictors.h"
#include "fixtures/sequences/search.h"
#include "fixtures/sequences/simplify.h"
#include "fixtures/sequences/standalone.h"

static struct machine machine = {.features = OWNS_CONTEXT | (OWNS_CONTEXT - 1),
                                 .greatest_priority = -5,
                                 .granule = 2 << 20,
                                 .pitch_alignment = 512,
                                 .multiprocessors = 20,
                                 .most_shared = 64 << 10,
                                 .steers = true};

static struct model model;
static struct prediction want;

static bool is_possible(const struct row *row, const void *unused)
{
    (void)unused;
    return !(row->operation.needs & ~machine.features);
}

static struct sequence *generate(const char *family, size_t of_each, size_t in_all, uint64_t seed)
{
    const struct row_list rows = select_rows(all_rows(), is_possible, NULL);
    const struct style style = {.rows = rows,
                                .subject = select_rows(rows, is_in_family, family),
                                .calls_of_each = of_each,
                                .calls_in_all = in_all,
                                .largest = 1 << 16,
                                .has_second_thread = true,
                                .takes_detours = seed % 2};
    struct sequence *sequence = generate_sequence(&machine, &style, seed);

    defer(free, sequence);
    return sequence;
}

static bool is_allowed(const struct sequence *sequence)
{
    const bool allowed = sequence_is_allowed(&model, &machine, sequence);

    stop_model(&model);
    return allowed;
}

/* The model */

static unsigned char tape(size_t offset)
{
    return *bytes_at(&model, TAPE_MEMORY, offset);
}

static void release_model(void *unused)
{
    (void)unused;
    stop_model(&model);
}

static enum ruling rule(const char *function, struct call call)
{
    const struct row_list rows = all_rows();

    for (size_t i = 0; i < rows.count && !call.row; i++)
        if (strcmp(rows.list[i]->function, function) == 0 && !rows.list[i]->operation.refusal)
            call.row = rows.list[i];
    EXPECT_THAT(call.row, "%s has no row", function);
    return predict_call(&model, &call, &want);
}

enum { FIRST = COMMON_STREAM + 1, SECOND, BYTES = 1, MARK = 1 };

static struct call on(unsigned stream)
{
    return (struct call){.slot = {[STREAM_OBJECT] = (uint8_t)stream, [EVENT_OBJECT] = MARK}};
}

static enum ruling set_bytes(unsigned stream, uint32_t offset, uint32_t width, uint8_t value)
{
    struct call call = on(stream);

    call.to = (struct region){BYTES, offset, .pitch = width, .rows = 1};
    call.width = width;
    call.height = call.depth = 1;
    call.data = value;
    return rule("cuMemsetD8Async", call);
}

/* Two streams, of which only the first waits for the legacy one; an event; and 1000 bytes. */
static void start_with_objects(void)
{
    start_model(&model, &machine, true);
    defer(release_model, NULL);
    EXPECT_EQ(rule("cuStreamCreate", on(FIRST)), ALLOWED);
    EXPECT_EQ(
        rule("cuStreamCreate", (struct call){.slot[STREAM_OBJECT] = SECOND, .flags = NON_BLOCKING}),
        ALLOWED);
    EXPECT_EQ(rule("cuEventCreate", on(FIRST)), ALLOWED);
    EXPECT_EQ(rule("cuMemAlloc",
                   (struct call){.slot[MEMORY_OBJECT] = BYTES, .value = 1000, .width = 1000}),
              ALLOWED);
}

TEST(sequences, pass, races_need_order, .promise = "Only ordered work may share bytes.")
{
    start_with_objects();
    EXPECT_EQ(set_bytes(FIRST, 10, 20, 7), ALLOWED);
    EXPECT_EQ(set_bytes(SECOND, 29, 5, 8), RACES);
    EXPECT_EQ(want.rival, FIRST);
    EXPECT_EQ(set_bytes(SECOND, 30, 5, 8), ALLOWED);
    EXPECT_EQ(set_bytes(LEGACY_STREAM, 10, 1, 9), ALLOWED);
    EXPECT_EQ(set_bytes(LEGACY_STREAM, 30, 1, 9), RACES);
    EXPECT_EQ(rule("cuEventRecord", on(FIRST)), ALLOWED);
    EXPECT_EQ(rule("cuStreamWaitEvent", on(SECOND)), ALLOWED);
    EXPECT_EQ(set_bytes(SECOND, 10, 2, 6), ALLOWED);
    EXPECT_EQ(set_bytes(SECOND, 999, 2, 6), UNDEFINED);
    EXPECT_EQ(rule("cuMemFree", (struct call){.slot[MEMORY_OBJECT] = BYTES}), TOO_SOON);
}

TEST(sequences, pass, bytes_are_due_after_a_wait, .promise = "They are checked, with neighbours.")
{
    struct range due;

    start_with_objects();
    EXPECT_EQ(set_bytes(FIRST, 500, 2, 7), ALLOWED);
    EXPECT_EQ(rule("cuStreamSynchronize", on(SECOND)), ALLOWED);
    EXPECT(!take_due_range(&model, &due));
    EXPECT_EQ(rule("cuStreamSynchronize", on(FIRST)), ALLOWED);
    EXPECT(take_due_range(&model, &due));
    EXPECT(due.memory == BYTES && due.begin < 500 && due.end > 502);
    EXPECT_BYTES(bytes_at(&model, BYTES, 499), ((unsigned char[]){tape(499), 7, 7, tape(502)}), 4);
    EXPECT(!take_due_range(&model, &due));
}

TEST(sequences, pass, gates_hold_what_follows, .promise = "And only the second thread may wait.")
{
    struct call second_thread = on(SECOND);

    start_with_objects();
    EXPECT_EQ(rule("cuStreamWaitValue32", on(FIRST)), ALLOWED);
    EXPECT_EQ(rule("cuEventRecord", on(FIRST)), ALLOWED);
    EXPECT(rule("cuStreamQuery", on(SECOND)) == ALLOWED && want.status == SUCCEEDS);
    EXPECT_EQ(rule("cuStreamWaitEvent", on(SECOND)), ALLOWED);
    EXPECT(rule("cuStreamQuery", on(SECOND)) == ALLOWED && want.status == NOT_READY);
    EXPECT_EQ(rule("cuStreamSynchronize", on(SECOND)), BLOCKS);
    EXPECT_EQ(rule("cuMemFree", (struct call){.slot[MEMORY_OBJECT] = BYTES}), HELD);
    second_thread.thread = 1;
    EXPECT(rule("cuStreamSynchronize", second_thread) == ALLOWED && want.is_waiter);
    EXPECT(rule("lift_gate", on(0)) == ALLOWED && want.answer);
    EXPECT_EQ(want.held_streams, BIT(FIRST) | BIT(SECOND));
    EXPECT(rule("cuEventQuery", on(0)) == ALLOWED && want.status == SUCCEEDS && !want.or_not_ready);
}

TEST(sequences, pass, uploads_do_not_lean_on_the_legacy_stream,
     .promise = "Nor where it only lies between the writer and the upload.")
{
    enum { PINNED_BYTES = BYTES + 1 };
    const struct region device = {BYTES, .pitch = 1, .rows = 1},
                        pinned = {PINNED_BYTES, .pitch = 1, .rows = 1};
    struct call copy = {.slot[STREAM_OBJECT] = PER_THREAD_STREAM,
                        .to = pinned,
                        .from = device,
                        .width = 1,
                        .height = 1,
                        .depth = 1};

    start_with_objects();
    EXPECT_EQ(rule("cuMemAllocHost",
                   (struct call){.slot[MEMORY_OBJECT] = PINNED_BYTES, .value = 1, .width = 1}),
              ALLOWED);
    EXPECT_EQ(rule("cuMemcpyDtoHAsync", copy), ALLOWED);
    EXPECT_EQ(set_bytes(LEGACY_STREAM, 500, 1, 9), ALLOWED);
    copy.slot[STREAM_OBJECT] = FIRST;
    copy.to = device;
    copy.from = pinned;
    EXPECT_EQ(rule("cuMemcpyHtoDAsync", copy), TOO_SOON);
    model.machine.steers = false;
    EXPECT_EQ(rule("cuMemcpyHtoDAsync", copy), ALLOWED);
    EXPECT_TEXT(model.departure, "small_upload_ignores_legacy_stream");
}

TEST(sequences, pass, host_copies_show_no_other_work,
     .promise = "A wait for one tells nothing of the legacy stream.")
{
    enum { PINNED_BYTES = BYTES + 1 };
    struct call copy = {.slot[STREAM_OBJECT] = FIRST,
                        .to = {PINNED_BYTES, .pitch = 1, .rows = 1},
                        .from = {PINNED_BYTES, 1, .pitch = 1, .rows = 1},
                        .width = 1,
                        .height = 1,
                        .depth = 1};

    start_with_objects();
    EXPECT_EQ(rule("cuMemAllocHost",
                   (struct call){.slot[MEMORY_OBJECT] = PINNED_BYTES, .value = 2, .width = 2}),
              ALLOWED);
    EXPECT_EQ(set_bytes(LEGACY_STREAM, 500, 1, 9), ALLOWED);
    EXPECT_EQ(rule("cuMemcpyAsync", copy), ALLOWED);
    EXPECT_EQ(rule("cuStreamSynchronize", on(FIRST)), ALLOWED);
    EXPECT_EQ(rule("cuMemFree", (struct call){.slot[MEMORY_OBJECT] = BYTES}), TOO_SOON);
}

TEST(sequences, pass, stirring_is_as_the_kernel_has_it, .promise = "Byte by byte.")
{
    unsigned char bytes[301];

    memcpy(bytes, bytes_at(&model, TAPE_MEMORY, 0), sizeof(bytes));
    stir_bytes(bytes, sizeof(bytes) - 1, 0x12345678);
    for (unsigned i = 0; i < sizeof(bytes) - 1; i++)
        EXPECT_EQ(bytes[i], (tape(i) * 5U + (0x12345678U >> i % 4 * 8) + i) % 256);
    EXPECT_EQ(bytes[sizeof(bytes) - 1], tape(sizeof(bytes) - 1));
}

/* Graphs */

static enum ruling memset_node(const char *function, uint16_t node, uint16_t after, uint32_t offset,
                               uint8_t value)
{
    return rule(function, (struct call){.data = value,
                                        .to = {BYTES, offset, .pitch = 8, .rows = 1},
                                        .width = 8,
                                        .height = 1,
                                        .depth = 1,
                                        .node = node,
                                        .after = {after}});
}

TEST(sequences, pass, graphs_have_no_races, .promise = "No edit may leave two rivals unordered.")
{
    start_with_objects();
    EXPECT_EQ(rule("cuGraphCreate", on(0)), ALLOWED);
    EXPECT_EQ(memset_node("cuGraphAddMemsetNode", 1, 0, 0, 7), ALLOWED);
    EXPECT_EQ(memset_node("cuGraphAddMemsetNode", 2, 1, 100, 7), ALLOWED);
    EXPECT_EQ(memset_node("cuGraphAddMemsetNode", 3, 0, 4, 8), UNDEFINED);
    EXPECT_EQ(memset_node("cuGraphAddMemsetNode", 3, 2, 4, 8), ALLOWED);
    EXPECT_EQ(memset_node("cuGraphAddMemsetNode", 4, 0, 200, 9), ALLOWED);
    EXPECT_EQ(memset_node("cuGraphMemsetNodeSetParams", 1, 0, 196, 9), UNDEFINED);
    EXPECT_EQ(rule("cuGraphDestroyNode", (struct call){.node = 2}), UNDEFINED);
    EXPECT_EQ(rule("cuGraphRemoveDependencies", (struct call){.node = 2, .after = {1}}), UNDEFINED);
    EXPECT(rule("cuGraphGetEdges", on(0)) == ALLOWED && want.answer == 2);
    EXPECT_EQ(want.second_answer, digest_of(1, 2) + digest_of(2, 3));
    EXPECT_EQ(rule("cuGraphAddDependencies", (struct call){.node = 3, .after = {1}}), ALLOWED);
    EXPECT(rule("cuGraphDestroyNode", (struct call){.node = 2}) == ALLOWED && want.answer == 3);
}

/* Its one node sets the first eight bytes to 7. */
static void start_with_executable(void)
{
    start_with_objects();
    EXPECT_EQ(rule("cuGraphCreate", on(0)), ALLOWED);
    EXPECT_EQ(memset_node("cuGraphAddMemsetNode", 1, 0, 0, 7), ALLOWED);
    EXPECT_EQ(rule("cuGraphInstantiateWithFlags", on(0)), ALLOWED);
}

TEST(sequences, pass, executables_keep_their_work, .promise = "Until they are updated.")
{
    start_with_executable();
    EXPECT_EQ(memset_node("cuGraphMemsetNodeSetParams", 1, 0, 0, 8), ALLOWED);
    EXPECT_EQ(*bytes_at(&model, BYTES, 7), tape(7));
    EXPECT_EQ(rule("cuGraphLaunch", on(FIRST)), ALLOWED);
    EXPECT_EQ(*bytes_at(&model, BYTES, 7), 7);
    EXPECT_EQ(set_bytes(SECOND, 7, 1, 9), RACES);
    EXPECT_EQ(rule("cuGraphExecUpdate", on(0)), ALLOWED);
    EXPECT_EQ(rule("cuGraphLaunch", on(SECOND)), ALLOWED);
    EXPECT_EQ(*bytes_at(&model, BYTES, 7), 8);
    EXPECT_EQ(rule("cuStreamSynchronize", on(SECOND)), ALLOWED);
    EXPECT_EQ(rule("cuMemFree", (struct call){.slot[MEMORY_OBJECT] = BYTES}), ALLOWED);
    EXPECT_EQ(rule("cuGraphLaunch", on(SECOND)), UNDEFINED);
}

TEST(sequences, pass, launches_follow_uploads, .promise = "Only in the same stream, by themselves.")
{
    start_with_executable();
    EXPECT_EQ(rule("cuGraphUpload", on(FIRST)), ALLOWED);
    EXPECT_EQ(rule("cuGraphLaunch", on(SECOND)), RACES);
    EXPECT_EQ(want.rival, FIRST);
    EXPECT_EQ(rule("cuGraphLaunch", on(FIRST)), ALLOWED);
    EXPECT_EQ(rule("cuGraphLaunch", on(SECOND)), ALLOWED);
}

TEST(sequences, pass, uploads_follow_launches, .promise = "And so does what comes after one.")
{
    start_with_executable();
    EXPECT_EQ(rule("cuStreamWaitValue32", on(FIRST)), ALLOWED);
    EXPECT_EQ(rule("cuGraphLaunch", on(FIRST)), ALLOWED);
    EXPECT_EQ(set_bytes(SECOND, 7, 1, 9), RACES);
    EXPECT_EQ(rule("cuGraphUpload", on(SECOND)), ALLOWED);
    EXPECT_EQ(set_bytes(SECOND, 7, 1, 9), ALLOWED);
    EXPECT(rule("cuStreamQuery", on(SECOND)) == ALLOWED && want.status == NOT_READY);
}

TEST(sequences, pass, captured_work_waits_for_a_launch, .promise = "And a loose branch loses it.")
{
    start_with_objects();
    for (int is_joined = 0; is_joined < 2; is_joined++) {
        EXPECT_EQ(rule("cuStreamBeginCapture", on(FIRST)), ALLOWED);
        EXPECT_EQ(rule("cuEventRecord", on(FIRST)), ALLOWED);
        EXPECT_EQ(set_bytes(FIRST, 0, 8, 7), ALLOWED);
        EXPECT_EQ(rule("cuStreamWaitEvent", on(SECOND)), ALLOWED);
        EXPECT_EQ(set_bytes(SECOND, 7, 8, 8), UNDEFINED);
        EXPECT_EQ(set_bytes(SECOND, 8, 8, 8), ALLOWED);
        EXPECT_EQ(rule("cuCtxSynchronize", on(0)), CAPTURING);
        EXPECT_EQ(rule("cuEventRecord", on(SECOND)), ALLOWED);
        if (is_joined)
            EXPECT_EQ(rule("cuStreamWaitEvent", on(FIRST)), ALLOWED);
        EXPECT_EQ(rule("cuStreamEndCapture", on(FIRST)), ALLOWED);
        EXPECT_EQ(want.status, is_joined ? SUCCEEDS : CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    }
    EXPECT_EQ(want.answer, 2);
    EXPECT_EQ(rule("cuEventQuery", on(0)), UNDEFINED);
    EXPECT_EQ(*bytes_at(&model, BYTES, 8), tape(8));
    EXPECT_EQ(rule("cuGraphInstantiateWithFlags", on(0)), ALLOWED);
    EXPECT_EQ(rule("cuGraphLaunch", on(SECOND)), ALLOWED);
    EXPECT_BYTES(bytes_at(&model, BYTES, 7), ((unsigned char[]){7, 8}), 2);
}

/* The generator */

TEST(sequences, pass, every_row_is_drawn, .promise = "A family's sequence has all of its rows.")
{
    const struct row_list rows = all_rows();

    machine.steers = false;
    for (size_t family = 0; family_name(family); family++) {
        const struct sequence *sequence = generate(family_name(family), 60, 0, family);

        EXPECT(is_allowed(sequence));
        for (size_t i = 0; i < rows.count; i++)
            if (is_in_family(rows.list[i], family_name(family)))
                EXPECT_THAT(count_calls(sequence, rows.list[i]), "no call is %s",
                            rows.list[i]->make_text);
    }
    machine.steers = true;
    printf("# %u driver functions, %u runtime functions\n", (unsigned)count_functions(rows, false),
           (unsigned)count_functions(rows, true));
    EXPECT_GE(count_functions(rows, false), 150);
}

static bool is_cheap_in_family(const struct row *row, const void *name)
{
    return is_in_family(row, name) && !(row->operation.traits & (COSTLY | VERY_COSTLY));
}

TEST(sequences, pass, thrift_starves_no_row,
     .promise = "With few objects, each row still gets a good part of its calls.")
{
    enum { CALLS = 24 };
    struct machine unsteered = machine;
    struct style style = {.rows = all_rows(),
                          .calls_of_each = CALLS,
                          .largest = 4096,
                          .showing = NOT_AT_ALL,
                          .is_thrifty = true};

    style.rows = select_rows(style.rows, is_possible, NULL);
    unsteered.steers = false;
    for (size_t family = 0; family_name(family); family++) {
        style.subject = select_rows(style.rows, is_cheap_in_family, family_name(family));
        for (uint64_t seed = 0; seed < 4; seed++) {
            struct sequence *sequence = generate_sequence(&unsteered, &style, seed);

            defer(free, sequence);
            for (size_t i = 0; i < style.subject.count; i++)
                EXPECT_THAT(count_calls(sequence, style.subject.list[i]) >= CALLS / 4,
                            "seed %d starves %s", (int)seed, style.subject.list[i]->make_text);
        }
    }
}

static const char *file_of(const struct sequence *sequence)
{
    struct ptx_text *file = new_ptx_text();

    print_sequence_file(file, &machine, sequence, 2, (const char *[]){"\"a\\\n", "b?"});
    return file->chars;
}

TEST(sequences, pass, seeds_decide, .promise = "One seed gives one sequence, which is allowed.")
{
    for (uint64_t seed = 0; seed < 40; seed++)
        EXPECT_THAT(is_allowed(generate(NULL, 0, 1000, seed)), "seed %d is not allowed", (int)seed);
    EXPECT_TEXT(file_of(generate(NULL, 0, 200, 1)), file_of(generate(NULL, 0, 200, 1)));
    EXPECT(strcmp(file_of(generate(NULL, 0, 200, 1)), file_of(generate(NULL, 0, 200, 2))) != 0);
}

/* The shrinker */

/* A driver that goes wrong in a long copy from the device, on the second thread. */
static bool has_faulty_copy(const struct sequence *sequence, void *unused)
{
    (void)unused;
    EXPECT(is_allowed(sequence));
    for (const struct call *call = sequence->calls; call < sequence->calls + sequence->count;
         call++)
        if (strcmp(call->row->function, "cuMemcpyDtoHAsync") == 0 && call->thread &&
            call->width > 1000)
            return true;
    return false;
}

TEST(sequences, pass, shrinking_leaves_the_cause,
     .promise = "With the calls that make its objects.")
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        struct sequence *sequence = generate("copy", 40, 0, seed);

        EXPECT_GT(sequence->count, 500);
        EXPECT(has_faulty_copy(sequence, NULL));
        shrink_sequence(sequence, &machine, has_faulty_copy, NULL, 1e9);
        EXPECT(has_faulty_copy(sequence, NULL));
        EXPECT_LE(sequence->count, 7);
        EXPECT_LE(sequence->calls[sequence->count - 1].width, 2002);
    }
}

/* A driver whose capture outlives a refused callback, as 595's does. */
static bool has_refused_callback(const struct sequence *sequence, void *unused)
{
    (void)unused;
    EXPECT(is_allowed(sequence));
    for (size_t i = 0; i < sequence->count; i++)
        if (sequence->calls[i].row->operation.predict == predict_callback_conflict)
            return true;
    return false;
}

TEST(sequences, pass, captures_shrink_whole, .promise = "And steering keeps a departure out.")
{
    EXPECT(!has_refused_callback(generate("capture_refusal", 4, 0, 1), NULL));
    machine.steers = false;
    struct sequence *sequence = generate("capture_refusal", 4, 0, 1);

    EXPECT(has_refused_callback(sequence, NULL));
    shrink_sequence(sequence, &machine, has_refused_callback, NULL, 1e9);
    EXPECT_LE(sequence->count, 4);
    machine.steers = true;
}

static size_t count_graphs_in_shared_streams(const struct sequence *sequence)
{
    size_t count = 0;

    for (const struct call *call = sequence->calls; call < sequence->calls + sequence->count;
         call++) {
        predictor *predict = call->row->operation.predict;

        count += (predict == predict_graph_launch || predict == predict_upload) &&
                 call->slot[STREAM_OBJECT] <= COMMON_STREAM &&
                 call->slot[STREAM_OBJECT] != PER_THREAD_STREAM;
    }
    return count;
}

TEST(sequences, pass, graphs_keep_to_own_streams, .promise = "But only beside other sequences.")
{
    const struct machine alone = machine;

    machine.features &= ~RUNS_ALONE;
    const size_t in_lockstep = count_graphs_in_shared_streams(generate(NULL, 0, 3000, 1));
    machine.features &= ~MAY_GATE;
    const size_t beside_others = count_graphs_in_shared_streams(generate(NULL, 0, 3000, 1));
    machine = alone;

    EXPECT_GT(in_lockstep, 0);
    EXPECT_EQ(beside_others, 0);
}

/* The printer. A cross-build for Windows has no compiler to run. */

#ifndef _WIN32
TEST(sequences, pass, printed_file_compiles, .promise = "With a call of every row.")
{
    const char *file = file_of(generate(NULL, 4, 0, 1));

    // NOLINTNEXTLINE(cert-env33-c): the compiler and its flags come as shell words
    EXPECT_EQ(
        system(text("${TEST_CC:-cc} $CUDA_CPPFLAGS -Wall -Werror -Wno-deprecated-declarations "
                    "-fsyntax-only '%s'",
                    scratch_file("sequence.c", file, strlen(file)))),
        0);
}
#endif
