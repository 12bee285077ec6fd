/* A stream keeps its order while another thread uses it too.
 *
 * A race needs more rounds than a test has gates, so the earlier work is slow instead of held. A
 * sound driver passes however fast it is. */
#include "fixtures/graph/work.h"

#include <stdatomic.h>

struct rival {
    CUstream stream;
    CUevent event;
    CUgraphExec exec;
    struct buffer *words;
    void (*call)(const struct rival *rival);
    atomic_bool has_begun, must_stop;
};

static void set_words(const struct rival *rival)
{
    TWIN(cuMemsetD8Async(rival->words->device, 1, rival->words->size, rival->stream),
         cudaMemsetAsync(rival->words->bytes, 1, rival->words->size, rival->stream));
}

static void record_event(const struct rival *rival)
{
    BOTH(EventRecord, rival->event, rival->stream);
}

static void await_event(const struct rival *rival)
{
    BOTH(StreamWaitEvent, rival->stream, rival->event, 0);
}

static void launch_graph(const struct rival *rival)
{
    BOTH(GraphLaunch, rival->exec, rival->stream);
}

static void upload_graph(const struct rival *rival)
{
    BOTH(GraphUpload, rival->exec, rival->stream);
}

/* The departure shows in about one round of a hundred, and ends its case. */
static const struct rival_call {
    const char *name;
    void (*call)(const struct rival *rival);
    int rounds;
    const char *departure;
} rival_calls[] = {
    {"memset", set_words, 100},
    {"event_record", record_event, 100},
    {"event_wait", await_event, 100},
    {"graph_launch", launch_graph, 2000, DEPARTURE("graph_drops_concurrent_wait")},
    {"graph_upload", upload_graph, 2000, DEPARTURE("graph_drops_concurrent_wait")},
};

static void call_until_stopped(void *argument)
{
    enum { BURST = 16 };
    struct rival *rival = argument;

    OK(cuCtxSetCurrent(test_context()));
    rival->has_begun = true;
    while (!rival->must_stop) {
        for (int i = 0; i < BURST; i++)
            rival->call(rival);
        finish(rival->stream);
    }
}

static void stop_rival(void *rival)
{
    ((struct rival *)rival)->must_stop = true;
}

static struct rival *new_rival(CUstream stream, void (*call)(const struct rival *))
{
    struct rival *rival = scratch(sizeof(*rival));
    CUgraph graph = new_graph();

    *rival = (struct rival){stream, new_event(), .words = new_buffer(DEVICE, 64), .call = call};
    add_step_node(graph, NO_NODES, rival->words, 1);
    rival->exec = new_graph_exec(graph);
    record_event(rival);
    defer_unblock(stop_rival, rival);
    return rival;
}

TWIN_TEST(stream, wait_survives_other_threads, .needs = GPU, .over = {AXIS(rival_calls)},
          .cites = "StreamWaitEvent:lujpg",
          .promise = "A wait for an event holds, whatever another thread is giving the stream.")
{
    CUstream first = new_stream(), shared = new_stream();
    CUevent done = new_event();
    struct buffer *words = new_buffer(PINNED, 512);
    struct step *slow = new_step(words, 1);
    struct rival *rival = new_rival(shared, ROW(rival_calls)->call);
    struct thread *thread = start_thread(call_until_stopped, rival);

    EXPECT(WAIT_UNTIL(rival->has_begun));
    for (int round = 0; round < ROW(rival_calls)->rounds; round++) {
        launch_at(HERE, slow->function, first, 1, 1, slow->arguments);
        BOTH(EventRecord, done, first);
        BOTH(StreamWaitEvent, shared, done, 0);
        queue_step(shared, words, 2);
        finish(shared);
        finish(first);

        model_step(words, 1);
        model_step(words, 2);
        KNOWN_DEPARTURE(ROW(rival_calls)->departure,
                        memcmp(words->bytes, words->model, words->size) != 0);
        EXPECT_BUFFER(words);
    }
    stop_rival(rival);
    join_thread(thread);
}
