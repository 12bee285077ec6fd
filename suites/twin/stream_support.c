#include "suites/twin/stream_support.h"

#include "suites/twin/context_support.h"

const struct stream_source stream_sources[7] = {
    {"legacy", FROM_LEGACY, CU_STREAM_DEFAULT},
    {"per_thread", FROM_PER_THREAD, CU_STREAM_DEFAULT},
    {"plain", FROM_NO_FLAGS, CU_STREAM_DEFAULT},
    {"blocking", FROM_FLAGS, CU_STREAM_DEFAULT},
    {"non_blocking", FROM_FLAGS, CU_STREAM_NON_BLOCKING},
    {"urgent_blocking", FROM_PRIORITY, CU_STREAM_DEFAULT},
    {"urgent_non_blocking", FROM_PRIORITY, CU_STREAM_NON_BLOCKING},
};

static CUstream new_plain_stream(void)
{
    CUstream stream = NULL;

    TWIN(cuStreamCreate(&stream, 0), cudaStreamCreate(&stream));
    OWN(stream);
    return stream;
}

CUstream new_priority_stream(unsigned flags, int priority)
{
    CUstream stream = NULL;

    BOTH(StreamCreateWithPriority, &stream, flags, priority);
    OWN(stream);
    return stream;
}

CUstream stream_from(const struct stream_source *source)
{
    switch (source->from) {
    case FROM_LEGACY:
        return CU_STREAM_LEGACY;
    case FROM_PER_THREAD:
        return CU_STREAM_PER_THREAD;
    case FROM_NO_FLAGS:
        return new_plain_stream();
    case FROM_FLAGS:
        return new_stream_with(source->flags);
    default:
        return new_priority_stream(source->flags, stream_priority_range().greatest);
    }
}

struct priority_range stream_priority_range(void)
{
    struct priority_range range = {-UNWRITTEN, UNWRITTEN};

    TWIN(cuCtxGetStreamPriorityRange(&range.least, &range.greatest),
         cudaDeviceGetStreamPriorityRange(&range.least, &range.greatest));
    EXPECT_LE(range.greatest, range.least);
    return range;
}

int priority_of_stream(CUstream stream)
{
    int priority = UNWRITTEN;

    BOTH(StreamGetPriority, stream, &priority);
    return priority;
}

unsigned flags_of_stream(CUstream stream)
{
    unsigned flags = UNWRITTEN;

    BOTH(StreamGetFlags, stream, &flags);
    return flags;
}

unsigned long long id_of_stream(CUstream stream)
{
    unsigned long long id = UNWRITTEN;

    BOTH(StreamGetId, stream, &id);
    EXPECT_NE(id, UNWRITTEN);
    return id;
}

struct buffer *new_step_buffer(void)
{
    return new_buffer(DEVICE, 1021 * sizeof(uint32_t));
}

void queue_modelled_step(CUstream stream, struct buffer *words, uint32_t key)
{
    queue_step(stream, words, key);
    model_step(words, key);
}

struct held_step hold_step(CUstream stream)
{
    struct held_step held = {.words = new_step_buffer()};

    held.gate = close_gate(stream);
    queue_step(stream, held.words, 1);
    return held;
}

void expect_follows(CUstream later, struct held_step held)
{
    queue_step(later, held.words, 2);
    EXPECT_HELD(later);
    EXPECT_BUFFER(held.words);

    open_gate(held.gate);
    finish(later);
    model_step(held.words, 1);
    model_step(held.words, 2);
    EXPECT_BUFFER(held.words);
}

void refresh_default_streams(void)
{
    const struct buffer *words = new_step_buffer();

    begin_shelter();
    queue_step(CU_STREAM_PER_THREAD, words, 1);
    queue_step(CU_STREAM_LEGACY, words, 2);
    queue_step(CU_STREAM_PER_THREAD, words, 3);
    OK(cuCtxSynchronize());
    end_shelter();
}

void prepare_to_run_freely(CUstream stream)
{
    const struct buffer *words = new_step_buffer();

    refresh_default_streams();
    begin_shelter();
    queue_step(stream, words, 4);
    finish(stream);
    end_shelter();
}

void expect_runs_freely(CUstream stream, struct buffer *words)
{
    queue_modelled_step(stream, words, 3);
    EXPECT_DRAINS(stream);
    EXPECT_BUFFER(words);
}

void expect_waited_for(struct held_step held)
{
    EXPECT_OPENED(held.gate);
    model_step(held.words, 1);
    EXPECT_BUFFER(held.words);
}

void expect_handle_reuse(uintptr_t (*cycle)(void))
{
    uintptr_t seen[1024];

    for (size_t i = 0; i < COUNT(seen); i++) {
        seen[i] = cycle();
        for (size_t j = 0; j < i; j++)
            if (seen[j] == seen[i])
                return;
    }
    FAIL("%zu objects, each destroyed before the next, all had different handles", COUNT(seen));
}
