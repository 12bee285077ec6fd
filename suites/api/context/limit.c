/* A context's limits. Those that cannot be put back are changed in a context of their own. */
#include "fixtures/code/code.h"
#include "fixtures/compilers/output.h"
#include "fixtures/context/context.h"

#include <stdio.h>

#define LIMITS_FILE "api/context/limits.cu"

enum { KIB = 1024, MIB = 1024 * KIB };

static uint32_t result_of(CUfunction function, uint32_t argument)
{
    struct buffer *result = new_buffer(DEVICE, sizeof(uint32_t));

    RUN_BLOCK(function, 1, &result->device, &argument);
    return *(const uint32_t *)read_buffer(result);
}

/* The driver may round a request up to suit the hardware. */
static void expect_granted(CUlimit limit, size_t value)
{
    doing("limit %d, set to %zu", limit, value);
    set_context_limit(limit, value);
    EXPECT_GE(context_limit(limit), value);
    EXPECT_LE(context_limit(limit), value + value / 8);
}

static void expect_too_late(CUlimit limit)
{
    size_t value = context_limit(limit);

    TWIN_FAILS(cuCtxSetLimit(limit, 2 * value), CUDA_ERROR_INVALID_VALUE,
               cudaDeviceSetLimit((enum cudaLimit)limit, 2 * value), cudaErrorInvalidValue);
    EXPECT_EQ(context_limit(limit), value);
}

static void expect_heap_bounds_kernels(void)
{
    expect_granted(CU_LIMIT_MALLOC_HEAP_SIZE, 400 * (size_t)MIB);
    expect_granted(CU_LIMIT_MALLOC_HEAP_SIZE, 96 * (size_t)MIB);
    EXPECT_EQ(result_of(kernel(LIMITS_FILE, "use_heap"), 12 * MIB), true); /* above the default */
    EXPECT_EQ(result_of(kernel(LIMITS_FILE, "use_heap"), 128 * MIB), false);
    expect_too_late(CU_LIMIT_MALLOC_HEAP_SIZE);
}

/* What use_stack computes. */
static uint32_t descent(uint32_t depth)
{
    uint32_t result = 0;

    for (uint32_t level = 0; level <= depth; level++)
        result = result * 3 + level + level % 24;
    return result;
}

TWIN_TEST(limit, bind_kernels_of_one_context, .needs = GPU, .device_mib = 4096,
          .cites = "{cuCtx,cudaDevice}SetLimit:uecah,hbwjm,a7bos,zfera,d5njv,ztj7y,lkrgb "
                   "{cuCtx,cudaDevice}GetLimit:5liyx,hm6d5,wy3av,7t44o,upmkq,sy3ji "
                   "Limit:kac6w,sgdlh cuCtxSetLimit:3lyi2",
          .promise = "A context's own limits decide how much stack and heap its kernels get, and "
                     "the heap and the printf buffer are fixed by their first use.")
{
    enum { DEPTH = 16, FRAME_AT_MOST = 192 };
    size_t primary_stack = context_limit(CU_LIMIT_STACK_SIZE);
    size_t primary_fifo = context_limit(CU_LIMIT_PRINTF_FIFO_SIZE);

    new_context(0);
    EXPECT_EQ(context_limit(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT), 2048);
    expect_granted(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, 3001);
    expect_granted(CU_LIMIT_PRINTF_FIFO_SIZE, 3 * (size_t)MIB);
    expect_granted(CU_LIMIT_STACK_SIZE, (DEPTH + 1) * (size_t)FRAME_AT_MOST);
    expect_heap_bounds_kernels();
    EXPECT_EQ(result_of(kernel(LIMITS_FILE, "use_stack"), DEPTH), descent(DEPTH));
    EXPECT_EQ(result_of(kernel(LIMITS_FILE, "use_printf"), 0), 0);
    expect_too_late(CU_LIMIT_PRINTF_FIFO_SIZE);

    OK(cuCtxSetCurrent(test_context()));
    EXPECT_EQ(context_limit(CU_LIMIT_STACK_SIZE), primary_stack);
    EXPECT_EQ(context_limit(CU_LIMIT_PRINTF_FIFO_SIZE), primary_fifo);
}

/* Few threads print. When more do so at once than the buffer holds lines, the kernel is so slow
 * that the driver empties the buffer meanwhile, and on a busy GPU it outlasts the time limit. */
enum { PRINTING_THREADS = 256, LINES_EACH = 400 };

/* How many of one launch's lines reach standard output. */
static size_t lines_kept_by(size_t fifo_size)
{
    const char *path = scratch_path(text("%zu", fifo_size));
    uint32_t lines = LINES_EACH;

    new_context(0);
    expect_granted(CU_LIMIT_PRINTF_FIFO_SIZE, fifo_size);
    CUdeviceptr result = new_device_memory(sizeof(uint32_t));

    EXPECT(freopen(path, "wb", stdout) != NULL);
    LAUNCH(kernel(LIMITS_FILE, "use_printf"), NULL, 1, PRINTING_THREADS, &result, &lines);
    synchronize_context();
    fflush(stdout);
    return file_image(path).size / strlen("7\n");
}

CHILD(print_into_two_fifos, GPU)
{
    EXPECT_LT(lines_kept_by(MIB), PRINTING_THREADS * LINES_EACH);
    EXPECT_EQ(lines_kept_by(64 * (size_t)MIB), PRINTING_THREADS * LINES_EACH);
}

TWIN_TEST(
    limit, fifo_bounds_printing, .needs = GPU, .traits = STRESS,
    .cites = "cuCtxSetLimit:qfgiw cudaDeviceSetLimit:m53mi Limit:43xwn",
    .promise = "A large printf buffer keeps all of a launch's output, and a small one cannot.")
{
    join_child(start_child(&print_into_two_fifos, NULL));
}

struct saved_limit {
    CUlimit limit;
    size_t value;
};

static void restore_limit(void *thing)
{
    const struct saved_limit *saved = thing;

    OK(cuCtxSetLimit(saved->limit, saved->value));
}

static void borrow_limit(CUlimit limit)
{
    struct saved_limit *saved = scratch(sizeof *saved);

    *saved = (struct saved_limit){limit, context_limit(limit)};
    defer(restore_limit, saved);
}

TWIN_TEST(limit, stack_grows_and_shrinks, .needs = GPU,
          .cites = "{cuCtx,cudaDevice}SetLimit:xaukr,pvyqa,kde2f,a5fvn "
                   "{cuCtx,cudaDevice}GetLimit:mfang,thjpp,7a53e",
          .promise = "The stack's limit follows each request, up or down.")
{
    borrow_limit(CU_LIMIT_STACK_SIZE);
    expect_granted(CU_LIMIT_STACK_SIZE, 1301);
    expect_granted(CU_LIMIT_STACK_SIZE, 701);
}

static void expect_launch_grows_stack(void)
{
    struct buffer *words = new_buffer(DEVICE, LOCAL_WORDS * sizeof(uint32_t));
    CUfunction large = kernel(RESOURCES_FILE, "uses_local");
    CUfunction small = kernel(RESOURCES_FILE, "uses_little");

    expect_granted(CU_LIMIT_STACK_SIZE, 128);
    RUN_BLOCK(large, 1, &words->device);
    RUN_BLOCK(small, 1, &words->device);
    EXPECT_GE(context_limit(CU_LIMIT_STACK_SIZE), words->size);
}

TWIN_TEST(limit, stack_grows_for_a_launch, .needs = GPU,
          .cites =
              "cuCtxSetLimit:wxj7w,hiair cuDevicePrimaryCtxSetFlags:faxhh,pxsxd "
              "CUctx_flags:gkedg cudaSetDeviceFlags:fntli,sjbeb cudaDeviceLmemResizeToMax:sfmo3",
          .promise = "A launch raises the stack's limit to what its kernel needs, and it stays.")
{
    borrow_limit(CU_LIMIT_STACK_SIZE);
    expect_launch_grows_stack();
}

TEST(driver, limit, old_flags_still_hold, .needs = GPU, .traits = STRESS,
     .cites = "cuCtxCreate:jhz64,faxhh,pxsxd",
     .promise = "A context that asks for it keeps a grown stack, and maps pinned memory.")
{
    new_context(CU_CTX_LMEM_RESIZE_TO_MAX | CU_CTX_MAP_HOST);
    expect_launch_grows_stack();
    EXPECT_WORKS(new_stream(), new_buffer(PINNED, 4096));
}

TEST(driver, limit, graphics_mode_is_only_reported, .needs = GPU, .driver = 12050,
     .cites = "CUlimit:hqlu5,4d6zp,obx77",
     .promise = "An ordinary context is not shared with graphics, and no limit can make it so.")
{
    REFUSED(cuCtxSetLimit(CU_LIMIT_CIG_ENABLED, 1));
    REFUSED(cuCtxSetLimit(CU_LIMIT_SHMEM_SIZE, KIB));
    EXPECT_EQ(context_limit(CU_LIMIT_CIG_ENABLED), 0);
}

TWIN_TEST(limit, fetch_granularity_is_kept, .needs = GPU, .traits = OBSERVED,
          .promise = "The L2 fetch granularity, though only a hint, reads back as it was set.")
{
    borrow_limit(CU_LIMIT_MAX_L2_FETCH_GRANULARITY);
    for (size_t bytes = 32; bytes <= 128; bytes *= 2)
        expect_granted(CU_LIMIT_MAX_L2_FETCH_GRANULARITY, bytes);
}

TWIN_TEST(limit, sync_depth_is_gone, .needs = GPU, .compute = 90, .traits = ERROR_PATH,
          .cites = "{cuCtx,cudaDevice}SetLimit:7f4fx,cem5x,oipy5 cudaDeviceGetLimit:xqsg6 "
                   "{CUresult,cudaError}:hd2cp",
          .promise = "From compute capability 9.0 on, there is no limit on synchronisation depth.")
{
    size_t depth = 0;

    TWIN_FAILS(cuCtxSetLimit(CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH, 3), CUDA_ERROR_UNSUPPORTED_LIMIT,
               cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 3), cudaErrorUnsupportedLimit);
    TWIN_FAILS(cuCtxGetLimit(&depth, CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH), CUDA_ERROR_UNSUPPORTED_LIMIT,
               cudaDeviceGetLimit(&depth, cudaLimitDevRuntimeSyncDepth), cudaErrorUnsupportedLimit);
}

TWIN_TEST(limit, persisting_cache_is_within_maximum, .needs = GPU,
          .attributes = {ATTRIBUTE(MAX_PERSISTING_L2_CACHE_SIZE)},
          .cites = "{cuCtx,cudaDevice}GetLimit:ownak,rr6aw",
          .promise = "No more of the L2 cache is set aside than the device's maximum.")
{
    EXPECT_LE(context_limit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE),
              device_attribute(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE));
}
