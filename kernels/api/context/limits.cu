// Kernels that use what a context's limits provide.

// The compiler cannot size the stack for a recursive call, so the limit must.
__device__ __noinline__ unsigned descend(unsigned depth)
{
    volatile unsigned frame[24];

    for (unsigned i = 0; i < 24; i++)
        frame[i] = depth + i;
    unsigned below = depth ? descend(depth - 1) : 0;
    return below * 3 + frame[depth % 24];
}

extern "C" __global__ void use_stack(unsigned *result, unsigned depth)
{
    *result = descend(depth);
}

extern "C" __global__ void use_heap(unsigned *result, unsigned size)
{
    volatile char *block = static_cast<char *>(malloc(size));

    *result = block != nullptr;
    if (block)
        block[size - 1] = 1;
    free(const_cast<char *>(block));
}

// Even with no lines to print, it counts as using printf.
extern "C" __global__ void use_printf(unsigned *result, unsigned lines)
{
    for (unsigned i = 0; i < lines; i++)
        printf("%u\n", 7U);
    *result = lines;
}
