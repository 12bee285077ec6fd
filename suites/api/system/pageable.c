/* Kernels on the host's memory, even what CUDA was never told about if the device can reach it. */
#include "fixtures/fixtures.h"

/* Many pages, and a part of one. */
enum { SIZE = (3 << 20) + 12 };

TWIN_TEST(pageable, is_coherent, .needs = GPU, .over = {AXIS(host_memory)},
          .cites = "CUdevice_attribute:oy7po cudaDeviceAttr:dozxz",
          .promise = "Kernels and the host take turns on host memory, locked or not, and each sees "
                     "what the other wrote.")
{
    const enum memory kind = ROW(host_memory)->kind;

    if (kind == PAGEABLE)
        REQUIRE_ATTRIBUTE(PAGEABLE_MEMORY_ACCESS);

    struct buffer *words = new_buffer(kind, SIZE);
    CUstream stream = new_stream();

    for (int turn = 0; turn < 3; turn++) {
        EXPECT_WORKS(stream, words);
        random_fill(words->model, SIZE);
        memcpy(words->bytes, words->model, SIZE);
    }
}
