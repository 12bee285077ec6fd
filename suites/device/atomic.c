/* Atomic operations lose no update, at each scope and in each kind of memory. */
#include "fixtures/numerics/sample.h"
#include "kernels/reference/exact.h"

#include <stdlib.h>

#define ATOMIC_FILE "device/atomic.cu"

enum effect { ADD, SUB, EXCHANGE, LEAST, MOST, INCREMENT, DECREMENT, AND, OR, XOR, COMPARE_SWAP };

static const struct operation {
    const char *name;
    enum effect effect;
    const struct number_format *format;
} operations[] = {
#define OPERATION(name, effect, type) \
    KERNEL_NAME(ATOMIC_FILE, #name "_" #type), effect, &format_##type
    {OPERATION(add, ADD, u32)},
    {OPERATION(add, ADD, u64)},
    {OPERATION(add, ADD, f32)},
    {OPERATION(add, ADD, f64)},
    {OPERATION(sub, SUB, u32)},
    {OPERATION(exchange, EXCHANGE, u32)},
    {OPERATION(exchange, EXCHANGE, u64)},
    {OPERATION(min, LEAST, s32)},
    {OPERATION(min, LEAST, u64)},
    {OPERATION(max, MOST, u32)},
    {OPERATION(max, MOST, s64)},
    {OPERATION(increment, INCREMENT, u32)},
    {OPERATION(decrement, DECREMENT, u32)},
    {OPERATION(and, AND, u32)},
    {OPERATION(or, OR, u64)},
    {OPERATION(xor, XOR, u32)},
    {OPERATION(compare_swap, COMPARE_SWAP, u32)},
    {OPERATION(compare_swap, COMPARE_SWAP, u64)},
#undef OPERATION
};

static const struct arena {
    const char *name;
    enum atomic_scope scope;
    enum memory memory;
    unsigned in_shared;
} arenas[] = {
    {"block_shared", BLOCK_SCOPE, DEVICE, true},
    {"block_global", BLOCK_SCOPE, DEVICE},
    {"device", DEVICE_SCOPE, DEVICE},
    {"system", SYSTEM_SCOPE, DEVICE},
    {"system_pinned", SYSTEM_SCOPE, PINNED},
    {"system_managed", SYSTEM_SCOPE, MANAGED},
};

/* A value with which the operation keeps changing its cell, and takes each of its branches. */
static uint64_t lively_value(const struct operation *operation)
{
    const struct number_format *format = operation->format;
    uint64_t one_bit = 1ULL << random_between(0, format->width - 1);

    if (format->fraction_bits)
        return exact_encode(format, exact_integer((int64_t)random_bits() >> 8), TOWARD_ZERO);
    if (operation->effect == INCREMENT || operation->effect == DECREMENT)
        return random_between(0, 7);
    if (operation->effect == COMPARE_SWAP)
        return random_between(0, 1) << (format->width - 1) | random_between(0, 1);
    if (operation->effect == OR)
        return one_bit;
    return (operation->effect == AND ? ~one_bit : random_bits()) & format_mask(format);
}

static uint64_t value_left_by(const struct operation *operation, const struct sample *sample)
{
    const struct number_format *format = operation->format;
    const enum rounding mode = TO_NEAREST_EVEN;
    uint64_t old = sample->result, a = sample->a;
    if (format->fraction_bits)
        return exact_encode(
            format, exact_sum(exact_decode(format, old), exact_decode(format, a), mode), mode);

    uint64_t bias = format->is_unsigned ? 0 : 1ULL << (format->width - 1);
    const uint64_t values[] = {
        [ADD] = old + a,
        [SUB] = old - a,
        [EXCHANGE] = a,
        [LEAST] = (a ^ bias) < (old ^ bias) ? a : old,
        [MOST] = (a ^ bias) > (old ^ bias) ? a : old,
        [INCREMENT] = old >= a ? 0 : old + 1,
        [DECREMENT] = old == 0 || old > a ? a : old - 1,
        [AND] = old & a,
        [OR] = old | a,
        [XOR] = old ^ a,
        [COMPARE_SWAP] = old == sample->b ? a : old,
    };
    return values[operation->effect] & format_mask(format);
}

static int compare_values(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* In whatever order the operations ran, each value that was left in a cell, its first included, was
 * then found there exactly once: by another operation, or by the host at the end. */
static void expect_unbroken_history(const struct sample *samples, size_t cell, uint64_t first,
                                    uint64_t last)
{
    enum { MOST_VALUES = SAMPLE_COUNT / ATOMIC_CELLS + 2 };
    const struct operation *operation = ROW(operations);
    uint64_t left[MOST_VALUES] = {first}, found[MOST_VALUES] = {last};
    size_t count = 1;

    for (size_t i = cell; i < SAMPLE_COUNT; i += ATOMIC_CELLS, count++) {
        left[count] = value_left_by(operation, &samples[i]);
        found[count] = samples[i].result;
    }
    qsort(left, count, sizeof *left, compare_values);
    qsort(found, count, sizeof *found, compare_values);
    doing("cell %zu", cell);
    for (size_t i = 0; i < count; i++)
        EXPECT_EQ(found[i], left[i]);
}

TEST(device, atomic, contention, .needs = GPU, .from_ptx = true,
     .over = {AXIS(operations), AXIS(arenas)},
     .promise = "Operations that contend for a word each see the whole effect of another.")
{
    const struct operation *operation = ROW(operations);
    struct arena arena = *ROW(arenas);
    struct sample *samples = new_samples();
    uint64_t first[ATOMIC_CELLS];
    unsigned count = SAMPLE_COUNT, blocks = arena.scope == BLOCK_SCOPE ? 1 : count / SAMPLE_BLOCK;

    for (size_t i = 0; i < count; i++)
        samples[i] =
            (struct sample){lively_value(operation), lively_value(operation), i, random_bits()};
    for (size_t cell = 0; cell < ATOMIC_CELLS; cell++)
        first[cell] = lively_value(operation);
    struct buffer *cells = new_buffer(arena.memory, sizeof first),
                  *log = buffer_of_samples(samples);
    CUstream stream = new_stream();
    write_buffer(cells, 0, first, sizeof first);

    LAUNCH(load_kernel(ATOMIC_FILE, operation->name), stream, blocks, SAMPLE_BLOCK, &log->device,
           &count, &cells->device, &arena.scope, &arena.in_shared);
    finish(stream);
    const struct sample *done = read_buffer(log);
    const uint64_t *last = read_buffer(cells);
    for (size_t cell = 0; cell < ATOMIC_CELLS; cell++)
        expect_unbroken_history(done, cell, first[cell], last[cell]);
}

static const struct shared_with_host {
    const char *name;
    enum memory memory;
    struct attribute_need need;
} shared_with_host[] = {
    {"managed", MANAGED, ATTRIBUTE(CONCURRENT_MANAGED_ACCESS)},
    {"pinned", PINNED, ATTRIBUTE(HOST_NATIVE_ATOMIC_SUPPORTED)},
};

TEST(device, atomic, with_host, .needs = GPU, .from_ptx = true, .over = {AXIS(shared_with_host)},
     .promise = "The host and a kernel can count in one word at the same time.")
{
    const unsigned threads = 64, most_host_turns = 100000;
    require_attribute(ROW(shared_with_host)->need);
    struct buffer *counter = new_buffer(ROW(shared_with_host)->memory, sizeof(uint32_t));
    CUstream stream = new_stream();
    unsigned turns = 200, host_turns = 0;

    LAUNCH(kernel(ATOMIC_FILE, "count_with_host"), stream, 1, threads, &counter->device, &turns);
    do
        __atomic_fetch_add((uint32_t *)(void *)counter->bytes, 1, __ATOMIC_RELAXED);
    while (++host_turns < most_host_turns && cuStreamQuery(stream) == CUDA_ERROR_NOT_READY);
    finish(stream);
    model_words(counter)[0] += threads * turns + host_turns;
    EXPECT_BUFFER(counter);
}

TEST(device, atomic, fence_publishes_writes, .needs = GPU, .from_ptx = true,
     .promise = "A block that sees another's atomic sees what that one wrote before its fence.")
{
    const unsigned blocks = 3001;
    struct buffer *words = new_buffer(DEVICE, blocks * sizeof(uint32_t));
    struct buffer *totals = new_buffer(DEVICE, 2 * sizeof(uint32_t));
    CUstream stream = new_stream();
    fill_buffer(totals, 0);

    LAUNCH(kernel(ATOMIC_FILE, "last_block_sums"), stream, blocks, 1, &words->device,
           &totals->device);
    finish(stream);
    model_words(totals)[0] = blocks;
    for (size_t i = 0; i < blocks; i++)
        model_words(totals)[1] += model_words(words)[i] * 3 + 1;
    EXPECT_BUFFER(totals);
}
