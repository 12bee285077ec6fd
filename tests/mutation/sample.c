/* A suite with strong and weak tests of real libraries, for the mutation program to tell apart. */
#include "fixtures/fixtures.h"

TEST(nvrtc, sample, strong, .needs = NVRTC, .promise = "Checks what the call wrote.")
{
    int major = 0, minor = 0;

    OK(nvrtcVersion(&major, &minor));
    EXPECT_EQ(major, CUDA_VERSION / 1000);
}

TEST(nvrtc, sample, weak, .needs = NVRTC, .promise = "Checks next to nothing.")
{
    int count = 0;

    OK(nvrtcGetNumSupportedArchs(&count));
    EXPECT_GE(count, 0);
}

TEST(nvrtc, sample, refusal, .needs = NVRTC, .promise = "Would fail only for want of an error.")
{
    size_t size = 0;

    FAILS(nvrtcGetNumSupportedArchs(NULL), NVRTC_ERROR_INVALID_INPUT);
    EXPECT_NE(nvrtcGetPTXSize(NULL, &size), NVRTC_SUCCESS);
}

TEST(nvrtc, sample, broken, .needs = NVRTC, .promise = "Fails with no mutant at all.")
{
    int count = 0;

    OK(nvrtcGetNumSupportedArchs(&count));
    EXPECT_LT(count, 0);
}

static void destroy_program(void *program)
{
    OK(nvrtcDestroyProgram(program));
}

CHILD(compile_with_header, NVRTC)
{
    static nvrtcProgram program;

    OK(nvrtcCreateProgram(&program, "#include <a.h>", "a.cu", 1, (const char *[]){""},
                          (const char *[]){"a.h"}));
    EXPECT(program);
    defer(destroy_program, &program);
    OK(nvrtcCompileProgram(program, 1, (const char *[]){"--std=c++17"}));
}

TEST(nvrtc, sample, in_child, .needs = NVRTC,
     .promise = "Needs its header but not its option, in a second process.")
{
    join_child(start_child(&compile_with_header, NULL));
}

TEST(nvrtc, sample, spoiled, .needs = NVRTC, .promise = "Passes only once in each process.")
{
    static int runs;
    int archs[256];

    OK(nvrtcGetSupportedArchs(archs));
    EXPECT_EQ(++runs, 1);
}

TEST(nvrtc, sample, crashing, .needs = NVRTC, .promise = "Crashes on a missing result.")
{
    if (!nvrtcGetErrorString(NVRTC_SUCCESS))
        abort();
    EXPECT_TEXT(nvrtcGetErrorString(NVRTC_SUCCESS), "NVRTC_SUCCESS");
}

TEST(nvjitlink, sample, crashing_anyway, .needs = NVJITLINK,
     .promise = "Passes only in the survey.")
{
    FILE *first_time = fopen("survived", "wx");
    unsigned major = 0, minor = 0;

    OK(nvJitLinkVersion(&major, &minor));
    if (!first_time)
        abort();
    EXPECT_EQ(fclose(first_time), 0);
}

TEST(nvfatbin, sample, spoiled_by_mutant, .needs = NVFATBIN, .promise = "Never recovers from one.")
{
    static bool is_spoiled;
    unsigned major = 0, minor = 0;

    OK(nvFatbinVersion(&major, &minor));
    is_spoiled |= major == 0;
    EXPECT(!is_spoiled);
}

TEST(runtime, sample, roughly_right, .promise = "Checks a result, but not exactly.")
{
    int version = 0;

    OK(cudaRuntimeGetVersion(&version));
    EXPECT_GT(version, 1000);
}

TEST(runtime, sample, errors, .traits = ERROR_PATH,
     .promise = "Wants one exact error, and any other.")
{
    FAILS(cudaRuntimeGetVersion(NULL), cudaErrorInvalidValue);
    REFUSED(cudaDriverGetVersion(NULL));
}

/* The rest run on the fake driver. */

static void fill_and_check(unsigned char *bytes, size_t size)
{
    bytes[size - 1] = 0;
    OK(cuMemsetD8((uintptr_t)bytes, 1, size));
    EXPECT_EQ(bytes[size - 1], 1);
}

TEST(driver, sample, repeated_fill, .needs = DRIVER, .promise = "Makes one call twice.")
{
    unsigned char *bytes = scratch(1);

    fill_and_check(bytes, 1);
    fill_and_check(bytes, 1);
}

TEST(sequence, sample, fills, .needs = DRIVER, .promise = "Meets every count, size and alignment.")
{
    enum { CALLS = 1 << 17, LARGEST = 1 << 24 };
    unsigned char *bytes = scratch(LARGEST);

    for (size_t call = 0; call < CALLS; call++)
        fill_and_check(bytes + call % 16, 1);
    for (size_t size = LARGEST; size > 0; size -= size / 10 + 1)
        fill_and_check(bytes, size);
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

static void launch_count(void *calls)
{
    OK(cuLaunchHostFunc(NULL, count_call, calls));
}

static void launch_from_second_thread(void *calls)
{
    run_thread(launch_count, calls);
}

TEST(sequence, sample, overlap, .needs = DRIVER, .promise = "Has two threads inside one function.")
{
    int calls = 0;

    OK(cuLaunchHostFunc(NULL, launch_from_second_thread, &calls));
    EXPECT_EQ(calls, 1);
}

TEST(sequence, sample, race, .needs = DRIVER, .promise = "Repeats a call in the survey alone.")
{
    FILE *first_time = fopen("surveyed", "wx");
    int calls = 0;

    launch_count(&calls);
    EXPECT_EQ(calls, 1);
    if (first_time) {
        fclose(first_time);
        launch_count(&calls);
    }
}
