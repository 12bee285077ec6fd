/* Every plain allocator, and the free that goes with it. */
#include "suites/twin/alloc_support.h"

static struct status device_memory_of(void **memory, size_t size, unsigned flags)
{
    CUdeviceptr address = 0;

    (void)flags;
    if (on_runtime())
        return STATUS(cudaMalloc(memory, size));

    struct status status = STATUS(cuMemAlloc(&address, size));
    *memory = as_pointer(address);
    return status;
}

static struct status one_pitched_row(void **memory, size_t size, unsigned flags)
{
    CUdeviceptr address = 0;
    size_t pitch = 0;

    (void)flags;
    if (on_runtime())
        return STATUS(cudaMallocPitch(memory, &pitch, size, 1));

    struct status status = STATUS(cuMemAllocPitch(&address, &pitch, size, 1, 4));
    *memory = as_pointer(address);
    return status;
}

static struct status plain_host_memory(void **memory, size_t size, unsigned flags)
{
    (void)flags;
    return TWIN_STATUS(cuMemAllocHost(memory, size), cudaMallocHost(memory, size));
}

static struct status flagged_host_memory(void **memory, size_t size, unsigned flags)
{
    return TWIN_STATUS(cuMemHostAlloc(memory, size, flags), cudaHostAlloc(memory, size, flags));
}

static struct status managed_memory(void **memory, size_t size, unsigned flags)
{
    CUdeviceptr address = 0;

    if (on_runtime())
        return STATUS(cudaMallocManaged(memory, size, flags));

    struct status status = STATUS(cuMemAllocManaged(&address, size, flags));
    *memory = as_pointer(address);
    return status;
}

const struct allocator allocators[] = {
    {"device", device_memory_of, DEVICE},
    {"pitched", one_pitched_row, DEVICE},
    {"host", plain_host_memory, PINNED},
    {"host_default", flagged_host_memory, PINNED},
    {"host_mapped", flagged_host_memory, PINNED,
     CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP},
    {"managed", managed_memory, MANAGED, CU_MEM_ATTACH_GLOBAL},
    {"managed_for_host", managed_memory, MANAGED, CU_MEM_ATTACH_HOST},
};

const struct allocator *allocator_named(const char *name)
{
    for (size_t i = 0; i < COUNT(allocators); i++)
        if (strcmp(allocators[i].name, name) == 0)
            return &allocators[i];
    FAIL("no allocator is called %s", name);
}

struct status try_allocate(const struct allocator *allocator, void **memory, size_t size)
{
    if (allocator->kind == MANAGED && !device_attribute(CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY))
        SKIP("the device has no managed memory");
    if (allocator->kind == MANAGED && allocator->flags == CU_MEM_ATTACH_HOST &&
        !device_attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS))
        SKIP("the device cannot use managed memory that is attached to the host");
    return allocator->allocate(memory, size, allocator->flags);
}

static void release_host_memory(void *memory)
{
    TWIN(cuMemFreeHost(memory), cudaFreeHost(memory));
}

void own_allocation(enum memory kind, void *memory)
{
    EXPECT(memory != NULL);
    if (kind == PINNED)
        defer(release_host_memory, memory);
    else
        OWN_MEMORY(memory);
}

void *allocate(const struct allocator *allocator, size_t size)
{
    void *memory = NULL;

    expect_success(HERE, text("allocating %zu bytes of %s memory", size, allocator->name),
                   try_allocate(allocator, &memory, size));
    own_allocation(allocator->kind, memory);
    return memory;
}

void free_memory(enum memory kind, void *memory)
{
    disown(memory);
    if (kind == PINNED)
        release_host_memory(memory);
    else
        TWIN(cuMemFree((uintptr_t)memory), cudaFree(memory));
}

void expect_unknown_address(const void *address)
{
    unsigned type = 0;

    FAILS(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (uintptr_t)address),
          CUDA_ERROR_INVALID_VALUE);
}
