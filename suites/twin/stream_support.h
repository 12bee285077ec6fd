/* The kinds of stream, and what can be asked of one. All of it uses the case's own API. */
#ifndef SUITES_TWIN_STREAM_SUPPORT_H
#define SUITES_TWIN_STREAM_SUPPORT_H

#include "fixtures/fixtures.h"

/* Each way to come by a stream. */
struct stream_source {
    const char *name;
    enum { FROM_LEGACY, FROM_PER_THREAD, FROM_NO_FLAGS, FROM_FLAGS, FROM_PRIORITY } from;
    unsigned flags;
};
extern const struct stream_source stream_sources[7];

/* A stream made with a priority gets the greatest. */
CUstream stream_from(const struct stream_source *source);
CUstream new_priority_stream(unsigned flags, int priority);

/* Lower numbers are more urgent, so greatest <= least. */
struct priority_range {
    int least, greatest;
};
struct priority_range stream_priority_range(void);

int priority_of_stream(CUstream stream);
unsigned flags_of_stream(CUstream stream);
unsigned long long id_of_stream(CUstream stream);

/* A small device buffer for steps. */
struct buffer *new_step_buffer(void);

/* Queues a step, and applies it to the model at once. */
void queue_modelled_step(CUstream stream, struct buffer *words, uint32_t key);

/* A stream whose next work, step 1 on `words`, stands behind a closed gate. */
struct held_step {
    struct buffer *words;
    struct gate *gate;
};
struct held_step hold_step(CUstream stream);

/* Queues step 2 on `later`, and checks that it runs after the held step and not before. */
void expect_follows(CUstream later, struct held_step held);

/* A default stream that has long been idle may lose its hardware queue to a stream that is then
 * held, and whatever waits for it implicitly is held too. So a test in which a default or blocking
 * stream must run freely calls this before it closes a gate. */
void refresh_default_streams(void);

/* The same, and then the stream does some work. Its next work would otherwise wait implicitly for
 * the last of a default stream, in a queue that the held stream may have taken over by then. */
void prepare_to_run_freely(CUstream stream);

/* Checks that work on the stream completes while every closed gate stays closed. */
void expect_runs_freely(CUstream stream, struct buffer *words);

/* After open_gate_soon() and a call that must wait: the held step is complete. */
void expect_waited_for(struct held_step held);

/* Calls `cycle`, which makes an object and destroys it, until it returns a handle a second time.
 * This is the only trace that a destroyed stream or event may lawfully be asked to leave. */
void expect_handle_reuse(uintptr_t (*cycle)(void));

#endif
