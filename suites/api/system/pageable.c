/* Kernels on memory that CUDA was never told about, where the device can reach it. */
#include "fixtures/fixtures.h"

/* Many pages, and a part of one. */
enum { SIZE = (3 << 20) + 12 };

TWIN_TEST(pageable, is_coherent, .needs = GPU, .attributes = {ATTRIBUTE(PAGEABLE_MEMORY_ACCESS)},
          .cites = "CUdevice_attribute:oy7po cudaDeviceAttr:dozxz",
          .promise = "Kernels and the host take turns on unregistered memory, and each sees what "
                     "the other wrote.")
{
    struct buffer *words = new_buffer(PAGEABLE, SIZE);
    CUstream stream = new_stream();

    for (int turn = 0; turn < 3; turn++) {
        EXPECT_WORKS(stream, words);
        random_fill(words->model, SIZE);
        memcpy(words->bytes, words->model, SIZE);
    }
}
