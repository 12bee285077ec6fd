#include "runner/plan/schedule.h"

#include "fixtures/harness/random.h"
#include "runner/base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static char *task_key(const char *test, int device, int round)
{
    return format_string("%s %d %d", test, device, round);
}

static json_t *finished_tasks(const struct journal *journal)
{
    json_t *keys = json_object();
    for (size_t i = 0; i < journal->count; i++) {
        const struct result *result = &journal->results[i];
        char *key = task_key(result->test, result->device, result->round);
        json_object_set_new(keys, key, json_true());
        free(key);
    }
    return keys;
}

static void add_task(struct schedule *schedule, struct task task, const json_t *finished)
{
    struct queue *queue = &schedule->queues[task.lane];
    char *key = task_key(task.test_case->name, task.device, task.round);

    schedule->planned++;
    if (!json_object_get(finished, key)) {
        queue->tasks = grow_array(queue->tasks, &queue->capacity, queue->count + 1, sizeof task);
        queue->tasks[queue->count++] = task;
    }
    free(key);
}

static bool only_compiles(const struct test_case *test_case)
{
    unsigned needs = case_needs(test_case);

    return needs & (NVRTC | NVJITLINK | NVVM | NVFATBIN) && !(needs & GPU);
}

static bool uses_storage(const struct test_case *test_case)
{
    return (case_needs(test_case) & (CUFILE | GPU)) == (CUFILE | GPU);
}

static bool uses_graphics(const struct test_case *test_case)
{
    return strstr(test_case->test->file, "suites/api/graphics/") != NULL;
}

enum lane warm_lane_of(const struct test_case *test_case)
{
    if (case_traits(test_case) & NO_JIT_CACHE)
        return LANE_UNCACHED;
    if (uses_storage(test_case))
        return LANE_STORAGE;
    if (uses_graphics(test_case))
        return LANE_GRAPHICS;
    return only_compiles(test_case) ? LANE_TOOLKIT : LANE_WARM;
}

enum lane lane_of(const struct test_case *test_case)
{
    const unsigned traits = case_traits(test_case);

    return traits & ALONE ? LANE_ALONE : traits & FRESH ? LANE_FRESH : warm_lane_of(test_case);
}

long long seed_of_round(const struct options *options, int round)
{
    return (long long)(((uint64_t)options->seed + (uint64_t)round - 1) & LLONG_MAX);
}

/* A seed gives the same order on every machine. */
static void shuffle(struct task *tasks, size_t count, uint64_t *state)
{
    for (; count > 1; count--) {
        size_t chosen = (size_t)(next_random(state) % count);
        struct task last = tasks[count - 1];
        tasks[count - 1] = tasks[chosen];
        tasks[chosen] = last;
    }
}

/* Cases that need no GPU run for the first device only. */
static void add_device(struct schedule *schedule, const struct case_list *cases,
                       const struct options *options, int device, int rounds_before,
                       const json_t *finished)
{
    bool is_first = options->device != ALL_DEVICES || device == 0;
    uint64_t random_state = (uint64_t)seed_of_round(options, rounds_before + 1);
    size_t starts[LANE_COUNT];

    for (size_t lane = 0; lane < LANE_COUNT; lane++)
        starts[lane] = schedule->queues[lane].count;
    for (int round = 1; round <= options->repeat || round <= options->perf_repeat; round++)
        for (size_t i = 0; i < cases->count; i++) {
            const struct test_case *test_case = cases->cases[i];
            int rounds = is_perf(test_case) ? options->perf_repeat : options->repeat;
            if (round <= rounds && (is_first || case_needs(test_case) & GPU))
                add_task(schedule,
                         (struct task){test_case, device, rounds_before + round, lane_of(test_case),
                                       seed_of_round(options, rounds_before + round)},
                         finished);
        }
    for (size_t lane = 0; options->shuffle && lane < LANE_COUNT; lane++) {
        struct queue *queue = &schedule->queues[lane];
        if (queue->tasks)
            shuffle(queue->tasks + starts[lane], queue->count - starts[lane], &random_state);
    }
}

/* One at a time, so that they all meet the same worker. A case that comes again is a new round. */
static void add_sequence(struct schedule *schedule, const struct selection *selection, int device,
                         const json_t *finished)
{
    json_t *rounds = json_object();

    for (size_t i = 0; i < selection->sequence_length; i++) {
        const struct named_case *named = &selection->sequence[i];
        int round = (int)add_one(rounds, named->test_case->name);
        add_task(schedule, (struct task){named->test_case, device, round, LANE_ALONE, named->seed},
                 finished);
    }
    json_decref(rounds);
}

static void add_devices(struct schedule *schedule, const struct case_list *cases,
                        const struct options *options, int device_count, int rounds_before,
                        const json_t *finished)
{
    if (options->device != ALL_DEVICES)
        add_device(schedule, cases, options, options->device, rounds_before, finished);
    else
        for (int device = 0; device == 0 || device < device_count; device++)
            add_device(schedule, cases, options, device, rounds_before, finished);
}

void schedule_build(struct schedule *schedule, const struct selection *selection,
                    const struct options *options, int device_count, const struct journal *done)
{
    json_t *finished = finished_tasks(done);

    schedule->gpu_jobs = options->jobs;
    if (options->in_order)
        add_sequence(schedule, selection, options->device, finished);
    else
        add_devices(schedule, &selection->shard, options, device_count, 0, finished);
    json_decref(finished);
}

void schedule_add_round(struct schedule *schedule, const struct selection *selection,
                        const struct options *options, int device_count, int round)
{
    schedule_drop_rest(schedule);
    add_devices(schedule, &selection->shard, options, device_count, round - 1, NULL);
}

void schedule_drop_rest(struct schedule *schedule)
{
    for (size_t lane = 0; lane < LANE_COUNT; lane++)
        schedule->queues[lane].count = schedule->queues[lane].next = 0;
}

void schedule_free(struct schedule *schedule)
{
    for (size_t lane = 0; lane < LANE_COUNT; lane++)
        free(schedule->queues[lane].tasks);
}

static const struct task *first_in(const struct schedule *schedule, enum lane lane)
{
    const struct queue *queue = &schedule->queues[lane];
    return queue->next < queue->count ? &queue->tasks[queue->next] : NULL;
}

/* Processes take turns on the GPU, so more than a few gain nothing, and the other cores compile.
 * The driver makes contexts one at a time however many ask. So one FRESH case is kept going from
 * the start, beside the warm ones, and more only when no warm one is left. */
static bool may_widen(const struct schedule *schedule, enum lane lane,
                      const int running[LANE_COUNT])
{
    int on_gpu =
        running[LANE_FRESH] + running[LANE_STORAGE] + running[LANE_GRAPHICS] + running[LANE_WARM];

    if (lane == LANE_TOOLKIT || lane == LANE_UNCACHED)
        return true;
    if (running[lane] && (lane == LANE_STORAGE || lane == LANE_GRAPHICS ||
                          (lane == LANE_FRESH && first_in(schedule, LANE_WARM))))
        return false;
    return on_gpu < schedule->gpu_jobs;
}

const struct task *schedule_next(const struct schedule *schedule, const int running[LANE_COUNT])
{
    bool others_wait = false;

    for (enum lane lane = 0; lane < LANE_ALONE; lane++) {
        if (first_in(schedule, lane) && may_widen(schedule, lane, running))
            return first_in(schedule, lane);
        others_wait |= first_in(schedule, lane) != NULL;
    }
    return others_wait ? NULL : first_in(schedule, LANE_ALONE);
}

bool schedule_is_empty(const struct schedule *schedule)
{
    for (enum lane lane = 0; lane < LANE_COUNT; lane++)
        if (first_in(schedule, lane))
            return false;
    return true;
}

void schedule_take(struct schedule *schedule, const struct task *task)
{
    schedule->queues[task->lane].next++;
}
