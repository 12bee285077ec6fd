/* Surface objects: kernels read and write arrays through them. */
#include "fixtures/texture/surface.h"

static void model_exchange(const struct texels *array, const struct texels *box)
{
    size_t size = texel_size(box->format);

    for (size_t i = 0; i < box->width * box->height * box->depth; i++) {
        size_t x = i % box->width, y = i / box->width % box->height,
               z = i / box->width / box->height;
        unsigned char old[16] = {0};

        if (x < array->width && y < array->height) {
            memcpy(old, texel_at(array, x, y, z), size);
            memcpy(texel_at(array, x, y, z), texel_at(box, x, y, z), size);
        }
        memcpy(texel_at(box, x, y, z), old, size);
    }
}

/* Exchanges all of the array with a buffer. The box overhangs, to show where the surface ends. */
static void expect_surface_works(const struct surface *surface)
{
    const struct array *array = surface->array;
    struct texels box = array->model;

    box.width++;
    box.height += array->shape.height > 0;
    box.pitch = box.width * texel_size(box.format);

    struct buffer *buffer = new_buffer(DEVICE, texels_size(&box));
    struct exchange_job job = {geometry_of(&array->shape),
                               texel_size(box.format),
                               box.width,
                               box.height,
                               box.depth,
                               buffer->bytes};
    CUsurfObject object = surface->object;
    CUstream stream = new_stream();

    LAUNCH(kernel("api/texture/exchange.cu", "exchange_texels"), stream, 1, 256, &object, &job);
    finish(stream);
    box.bytes = buffer->model;
    model_exchange(&array->model, &box);
    EXPECT_BUFFER(buffer);
    EXPECT_ARRAY(array);
}

static const struct size {
    const char *name, *format;
} sizes[] = {{"1", "u8x1"}, {"2", "s8x2"}, {"4", "f32x1"}, {"8", "u16x4"}, {"16", "s32x4"}};

TWIN_TEST(surface, shape, .needs = GPU, .over = {AXIS(array_shapes), AXIS(sizes)},
          .cites = "{cuSurfObjectCreate,cudaCreateSurfaceObject}:cmp7l,hc4bd "
                   "cudaMalloc{,3D}Array:rbaly,3uq2o",
          .promise = "A kernel reads and writes every texel of a surface, and nothing outside it.")
{
    expect_surface_works(
        surface_of(new_writable_array(format_named(ROW(sizes)->format), ROW(array_shapes)->name)));
}

static bool has_one_channel(void)
{
    return ROW(texel_formats)->channels == 1;
}

TWIN_TEST(surface, format, .needs = GPU, .where = has_one_channel, .over = {AXIS(texel_formats)},
          .cites = "{cuSurfObjectCreate,cudaCreateSurfaceObject}:cmp7l ptx-manual",
          .promise = "A surface moves the bytes of any format unchanged.")
{
    expect_surface_works(surface_of(new_writable_array(ROW(texel_formats), "2d")));
}

TWIN_TEST(surface, mipmap_level, .needs = GPU, .over = {AXIS(array_shapes)},
          .cites = "cudaMallocMipmappedArray:bqg7i",
          .promise = "A surface over one level of a mipmap leaves the other levels alone.")
{
    struct array_shape shape = with_flags(ROW(array_shapes), CUDA_ARRAY3D_SURFACE_LDST);
    struct mipmap *mipmap = new_mipmap(format_named("u32x1"), &shape, 3);

    expect_surface_works(surface_of(mipmap->levels[1]));
    EXPECT_ARRAY(mipmap->levels[0]);
    EXPECT_ARRAY(mipmap->levels[2]);
}

TWIN_TEST(surface, feeds_texture, .needs = GPU, .cites = "programming-guide",
          .promise = "What one kernel writes to a surface, the next fetches through a texture.")
{
    struct array *array = new_writable_array(format_named("u32x2"), "2d");
    struct texture *texture = texture_of_array(array);

    expect_texture_works(texture);
    expect_surface_works(surface_of(array));
    expect_fetches(texture);
}

TWIN_TEST(surface, reports_resource, .needs = GPU,
          .cites = "{cuSurfObjectGet,cudaGetSurfaceObject}ResourceDesc:ojxz7,dmrij",
          .promise = "Each surface object reports the array that it was made from.")
{
    const struct surface *surfaces[] = {surface_of(new_writable_array(format_named("u8x4"), "2d")),
                                        surface_of(new_writable_array(format_named("u8x4"), "3d"))};

    for (size_t i = 0; i < COUNT(surfaces); i++) {
        CUDA_RESOURCE_DESC got = {.resType = CU_RESOURCE_TYPE_LINEAR};
        struct cudaResourceDesc runtime_got = {.resType = cudaResourceTypeLinear};

        TWIN(cuSurfObjectGetResourceDesc(&got, surfaces[i]->object),
             cudaGetSurfaceObjectResourceDesc(&runtime_got, surfaces[i]->object));
        EXPECT_EQ(on_runtime() ? (int)runtime_got.resType : (int)got.resType,
                  CU_RESOURCE_TYPE_ARRAY);
        EXPECT_EQ(on_runtime() ? (CUarray)runtime_got.res.array.array : got.res.array.hArray,
                  surfaces[i]->array->handle);
        if (!on_runtime())
            EXPECT_EQ(got.flags, 0);
    }
}

TWIN_TEST(surface, objects_are_separate, .needs = GPU,
          .cites = "{cuSurfObjectDestroy,cudaDestroySurfaceObject}:qigxu",
          .promise = "Destroying a surface object harms neither its array nor another object.")
{
    struct array *array = new_writable_array(format_named("u16x1"), "2d");
    struct surface *first = surface_of(array), *second = surface_of(array);

    expect_surface_works(first);
    destroy_surface(first);
    expect_surface_works(second);
}

TWIN_TEST(surface, destroying_frees_handle, .needs = GPU, .traits = OBSERVED,
          .cites = "{cuSurfObjectDestroy,cudaDestroySurfaceObject}:qigxu",
          .promise = "The handle of a destroyed object is given out again, for the new array.")
{
    struct array *later = new_writable_array(format_named("u32x1"), "3d");
    struct surface *first = surface_of(new_writable_array(format_named("u8x1"), "2d"));

    expect_surface_works(first);
    destroy_surface(first);

    struct surface *second = surface_of(later);
    expect_surface_works(second);
    EXPECT_EQ(second->object, first->object);
}

static const struct texture_kind other_resources[] = {{"linear"}, {"pitched"}, {"mipmap"}};

TWIN_TEST(surface, refuses_other_resource, .needs = GPU, .traits = ERROR_PATH,
          .over = {AXIS(other_resources)},
          .cites = "{cuSurfObjectCreate,cudaCreateSurfaceObject}:xdurz",
          .promise = "Only an array can be a surface.")
{
    const struct texture *memory =
        texture_of_kind(ROW(other_resources)->name, format_named("u32x1"));
    CUsurfObject object = 0;

    expect_status(HERE, "creating the surface", try_surface(&object, memory),
                  CUDA_ERROR_INVALID_VALUE);
}

TEST(driver, surface, refuses_flags, .needs = GPU, .traits = ERROR_PATH,
     .cites = "cuSurfObjectCreate:zkb7k",
     .promise = "The description of a surface's array has no flags.")
{
    struct texture *memory = texture_of_array(new_writable_array(format_named("u32x1"), "2d"));
    CUsurfObject object = 0;

    memory->resource.flags = 1;
    expect_status(HERE, "creating the surface", try_surface(&object, memory),
                  CUDA_ERROR_INVALID_VALUE);
}
