/* The order in which a run's tests start. */
#pragma once

#include "runner/journal/journal.h"
#include "runner/plan/selection.h"

/* Lanes run side by side, and a free core goes to the first that can use it. */
enum lane {
    LANE_FRESH,
    LANE_STORAGE,  /* cuFile, which takes seconds to start in each process */
    LANE_GRAPHICS, /* Vulkan and OpenGL, which are slow to start too */
    LANE_WARM,
    LANE_TOOLKIT,  /* the toolkit's compilers, with no GPU */
    LANE_UNCACHED, /* the driver's compiler */
    LANE_ALONE,
    LANE_COUNT
};

enum lane lane_of(const struct test_case *test_case);

/* Its lane, were it neither ALONE nor FRESH. */
enum lane warm_lane_of(const struct test_case *test_case);

/* One case, on one device, in one round. */
struct task {
    const struct test_case *test_case;
    int device, round;
    enum lane lane;
    long long seed; /* for its data */
};

struct schedule {
    struct queue {
        struct task *tasks;
        size_t count, capacity, next;
    } queues[LANE_COUNT];
    size_t planned; /* with those that are already done */
    int gpu_jobs;   /* how many may run at once in the first four lanes together */
};

/* Queues each case for each round and device, unless `done` has its result. `device_count` matters
 * for --device all only. */
void schedule_build(struct schedule *schedule, const struct selection *selection,
                    const struct options *options, int device_count, const struct journal *done);

/* Both forget what is queued. The first then queues one more round. */
void schedule_add_round(struct schedule *schedule, const struct selection *selection,
                        const struct options *options, int device_count, int round);
void schedule_drop_rest(struct schedule *schedule);
void schedule_free(struct schedule *schedule);

/* The task to start next, given how many are running in each lane; NULL if none should start yet.
 * It stays the next one until schedule_take(). */
const struct task *schedule_next(const struct schedule *schedule, const int running[LANE_COUNT]);
bool schedule_is_empty(const struct schedule *schedule);
void schedule_take(struct schedule *schedule, const struct task *task);

long long seed_of_round(const struct options *options, int round);
