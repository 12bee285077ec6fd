/* EGL streams with CUDA at both ends. EGL tells their state. */
#include "fixtures/graphics/egl_frame.h"

enum { WIDTH = 96, HEIGHT = 40, FIFO_LENGTH = 4, PATIENCE_MICROSECONDS = WAIT_SECONDS * 1000000 };

struct end {
    CUeglStreamConnection connection; /* NULL once it is disconnected */
    CUstream stream;
};

struct pipeline {
    EGLStreamKHR stream;
    struct end producer, consumer;
};

static EGLint state_of(const struct pipeline *pipeline)
{
    EGLint state = 0;

    EGL_OK(egl.QueryStreamKHR(egl.display, pipeline->stream, EGL_STREAM_STATE_KHR, &state));
    return state;
}

static void close_pipeline(void *thing)
{
    struct pipeline *pipeline = thing;

    if (pipeline->producer.connection)
        BOTH(EGLStreamProducerDisconnect, &pipeline->producer.connection);
    if (pipeline->consumer.connection)
        BOTH(EGLStreamConsumerDisconnect, &pipeline->consumer.connection);
    EGL_OK(egl.DestroyStreamKHR(egl.display, pipeline->stream));
}

static const struct consumer_kind {
    const char *name;
    bool has_flags;
    unsigned flags;
} consumer_kinds[] = {{"default", false, 0},
                      {"video_memory", true, CU_EGL_RESOURCE_LOCATION_VIDMEM},
                      {"system_memory", true, CU_EGL_RESOURCE_LOCATION_SYSMEM}};

/* Frames must outlast it, so make them first. */
static struct pipeline *new_pipeline(const struct consumer_kind *kind)
{
    const EGLint attributes[] = {EGL_STREAM_FIFO_LENGTH_KHR, FIFO_LENGTH, EGL_SUPPORT_REUSE_NV,
                                 EGL_FALSE, EGL_NONE};
    struct pipeline *pipeline = scratch(sizeof *pipeline);
    CUeglStreamConnection *consumer = &pipeline->consumer.connection;

    require_egl("EGL_KHR_stream_fifo");
    require_egl("EGL_NV_stream_reset");
    pipeline->producer.stream = new_stream();
    pipeline->consumer.stream = new_stream();
    EGL_OK(pipeline->stream = egl.CreateStreamKHR(egl.display, attributes));
    defer_in_context(close_pipeline, pipeline);

    if (kind->has_flags)
        BOTH(EGLStreamConsumerConnectWithFlags, consumer, pipeline->stream, kind->flags);
    else
        BOTH(EGLStreamConsumerConnect, consumer, pipeline->stream);
    EXPECT_EQ(state_of(pipeline), EGL_STREAM_STATE_CONNECTING_KHR);
    BOTH(EGLStreamProducerConnect, &pipeline->producer.connection, pipeline->stream, WIDTH, HEIGHT);
    EXPECT_EQ(state_of(pipeline), EGL_STREAM_STATE_EMPTY_KHR);
    return pipeline;
}

static void present(struct end *producer, struct frame frame)
{
    TWIN(cuEGLStreamProducerPresentFrame(&producer->connection, driver_frame(frame),
                                         &producer->stream),
         cudaEGLStreamProducerPresentFrame(&producer->connection, runtime_frame(frame),
                                           &producer->stream));
}

static graphics_resource acquire(struct end *consumer)
{
    graphics_resource resource = NULL;

    BOTH(EGLStreamConsumerAcquireFrame, &consumer->connection, (void *)&resource, &consumer->stream,
         PATIENCE_MICROSECONDS);
    EXPECT(resource != NULL);
    return resource;
}

static void release(struct end *consumer, graphics_resource resource)
{
    BOTH(EGLStreamConsumerReleaseFrame, &consumer->connection, resource, &consumer->stream);
}

/* The call may time out while the frame is on its way. */
static struct frame take_back(struct end *producer)
{
    CUeglFrame by_driver = {0};
    cudaEglFrame by_runtime = {0};
    struct status status;

    WAIT_UNTIL((status = TWIN_STATUS(cuEGLStreamProducerReturnFrame(&producer->connection,
                                                                    &by_driver, &producer->stream),
                                     cudaEGLStreamProducerReturnFrame(
                                         &producer->connection, &by_runtime, &producer->stream)))
                   .code != CUDA_ERROR_LAUNCH_TIMEOUT);
    expect_success(HERE, "returning a frame", status);
    finish(producer->stream);
    return on_runtime() ? from_runtime_frame(&by_runtime) : from_driver_frame(&by_driver);
}

static const struct array_shape shape = {"frame", WIDTH, HEIGHT, 0, 0};

static const struct frame_kind {
    const char *name;
    bool is_array;
} frame_kinds[] = {{"array", true}, {"pitched", false}};

static struct frame new_frame(bool is_array, const struct texels *texels)
{
    struct frame frame = {.width = WIDTH, .height = HEIGHT, .pitch = texels->pitch};

    if (is_array)
        frame.array = new_bare_array(texels->format, &shape);
    else
        frame.address = new_device_memory(texels_size(texels));
    write_frame(frame, texels);
    return frame;
}

TWIN_TEST(egl_stream, frames_go_round, .needs = GPU,
          .over = {AXIS(frame_kinds), AXIS(consumer_kinds)}, .cites = "cudaEGL.h",
          .promise = "Frames reach the consumer in order with their texels, and then come back.")
{
    struct texels texels[2];
    struct frame frames[COUNT(texels)];

    for (size_t i = 0; i < COUNT(frames); i++) {
        texels[i] = new_texels(format_named("u8x4"), &shape);
        frames[i] = new_frame(ROW(frame_kinds)->is_array, &texels[i]);
    }
    struct pipeline *pipeline = new_pipeline(ROW(consumer_kinds));
    for (size_t i = 0; i < COUNT(frames); i++)
        present(&pipeline->producer, frames[i]);
    EXPECT_EQ(state_of(pipeline), EGL_STREAM_STATE_NEW_FRAME_AVAILABLE_KHR);

    for (size_t i = 0; i < COUNT(frames); i++) {
        doing("frame %zu", i);
        graphics_resource resource = acquire(&pipeline->consumer);
        finish(pipeline->consumer.stream);
        EXPECT_FRAME(frame_of(resource), &texels[i]);
        release(&pipeline->consumer, resource);

        struct frame returned = take_back(&pipeline->producer);
        EXPECT_EQ(returned.array, frames[i].array);
        EXPECT_EQ(returned.address, frames[i].address);
    }
}

static void expect_format_as_described(graphics_resource resource, struct frame presented)
{
    CUeglFrame *by_driver = GUARDED(CUeglFrame);
    cudaEglFrame *by_runtime = GUARDED(cudaEglFrame);

    TWIN(cuGraphicsResourceGetMappedEglFrame(by_driver, resource, 0, 0),
         cudaGraphicsResourceGetMappedEglFrame(by_runtime, resource, 0, 0));
    if (on_runtime()) {
        const cudaEglFrame want = runtime_frame(presented);

        EXPECT_EQ(by_runtime->eglColorFormat, want.eglColorFormat);
        EXPECT_BYTES(&by_runtime->planeDesc[0].channelDesc, &want.planeDesc[0].channelDesc,
                     sizeof(struct cudaChannelFormatDesc));
    } else {
        EXPECT_EQ(by_driver->eglColorFormat, driver_frame(presented).eglColorFormat);
        EXPECT_EQ(by_driver->cuFormat, driver_frame(presented).cuFormat);
    }
}

TWIN_TEST(
    egl_stream, frame_keeps_its_format, .needs = GPU, .over = {AXIS(frame_kinds)},
    .cites = "cudaEGL.h",
    .promise = "The consumer's frame has the colour format and the channels of the producer's.")
{
    struct texels texels = new_texels(format_named("u8x4"), &shape);
    const struct frame frame = new_frame(ROW(frame_kinds)->is_array, &texels);
    struct pipeline *pipeline = new_pipeline(&consumer_kinds[0]);

    present(&pipeline->producer, frame);
    graphics_resource resource = acquire(&pipeline->consumer);
    expect_format_as_described(resource, frame);
    release(&pipeline->consumer, resource);
    take_back(&pipeline->producer);
}

/* The calls may hold the stream or the host, so the gate opens by itself. */
TWIN_TEST(egl_stream, consumer_waits_for_producer, .needs = GATES, .cites = "cudaEGL.h",
          .promise = "The consumer's stream waits for the work that came before the frame.")
{
    struct buffer *words = new_buffer(DEVICE, (size_t)WIDTH * HEIGHT * FRAME_TEXEL_SIZE);
    struct pipeline *pipeline = new_pipeline(&consumer_kinds[0]);
    struct texels texels = new_texels(format_named("u8x4"), &shape);
    struct gate *gate = close_gate(pipeline->producer.stream);

    queue_step(pipeline->producer.stream, words, 3);
    open_gate_soon(gate);
    present(&pipeline->producer,
            (struct frame){NULL, words->device, WIDTH, HEIGHT, (unsigned)texels.pitch});
    graphics_resource resource = acquire(&pipeline->consumer);
    finish(pipeline->consumer.stream);
    EXPECT_OPENED(gate);

    model_step(words, 3);
    texels.bytes = words->model;
    EXPECT_FRAME(frame_of(resource), &texels);
    release(&pipeline->consumer, resource);
    take_back(&pipeline->producer);
}

TWIN_TEST(egl_stream, empty_stream_times_out, .needs = GPU, .cites = "cudaEGL.h",
          .promise = "With no frame to acquire, the consumer is told that its time is up.")
{
    struct end *consumer = &new_pipeline(&consumer_kinds[0])->consumer;
    void *resource = scratch(sizeof(graphics_resource));

    BOTH_FAIL(CUDA_ERROR_LAUNCH_TIMEOUT, EGLStreamConsumerAcquireFrame, &consumer->connection,
              resource, &consumer->stream, 1000);
}

TWIN_TEST(egl_stream, consumer_waits_for_its_timeout, .needs = GPU, .cites = "cudaEGL.h",
          .promise = "The consumer gives up no sooner than its timeout, which is in microseconds.")
{
    enum { TIMEOUT_MILLISECONDS = 200, COARSEST_TICK_MILLISECONDS = 10 };
    struct end *consumer = &new_pipeline(&consumer_kinds[0])->consumer;
    void *resource = scratch(sizeof(graphics_resource));
    const double start = os_now();

    BOTH_FAIL(CUDA_ERROR_LAUNCH_TIMEOUT, EGLStreamConsumerAcquireFrame, &consumer->connection,
              resource, &consumer->stream, TIMEOUT_MILLISECONDS * 1000);
    EXPECT_GE((int)((os_now() - start) * 1000), TIMEOUT_MILLISECONDS - COARSEST_TICK_MILLISECONDS);
}

static const struct leaver {
    const char *name;
    bool is_producer;
} leavers[] = {{"producer", true}, {"consumer", false}};

TWIN_TEST(egl_stream, disconnecting_ends_it, .needs = GPU, .over = {AXIS(leavers)},
          .cites = "cudaEGL.h",
          .promise = "EGL finds a stream disconnected once either end leaves.")
{
    struct pipeline *pipeline = new_pipeline(&consumer_kinds[0]);
    struct end *end = ROW(leavers)->is_producer ? &pipeline->producer : &pipeline->consumer;

    if (ROW(leavers)->is_producer)
        BOTH(EGLStreamProducerDisconnect, &end->connection);
    else
        BOTH(EGLStreamConsumerDisconnect, &end->connection);
    end->connection = NULL;
    EXPECT_EQ(state_of(pipeline), EGL_STREAM_STATE_DISCONNECTED_KHR);
}
