#include "runner/workers/supervisor.h"

#include "os/supervision.h"
#include "os/system.h"
#include "runner/base/errors.h"
#include "runner/plan/schedule.h"
#include "runner/workers/driver_choice.h"
#include "runner/workers/slot.h"
#include "runner/workers/variables.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BACKGROUND_SLOTS = 4, /* two that run and two that are leaving */
    SECONDS_TO_LEAVE = 3,
    SECONDS_TO_FINISH = 10 /* for an endless job */
};

struct supervisor {
    size_t width, slot_count;
    uint64_t workers_started;
    struct worker *workers;
    struct os_worker **processes;
    char *trouble;
    mishap_listener *listener;
    void *listener_context;
    double last_look;
    bool saw_hang_at_exit, is_closing;
    bool one_process;
};

struct supervisor *supervisor_open(size_t width)
{
    struct supervisor *supervisor = new_zeroed(1, sizeof *supervisor);

    make_variables_absolute();
    if (!os_begin_supervising())
        die("cannot make a scratch folder for the workers: %s (TMPDIR chooses the place)",
            strerror(errno));
    offer_companions(os_scratch_folder());
    supervisor->width = width;
    /* Warm workers stay while fresh ones run and their predecessors leave. */
    supervisor->slot_count = 3 * width + BACKGROUND_SLOTS;
    supervisor->workers = new_zeroed(supervisor->slot_count, sizeof *supervisor->workers);
    supervisor->processes = new_zeroed(supervisor->slot_count, sizeof(struct os_worker *));
    return supervisor;
}

void supervisor_listen(struct supervisor *supervisor, mishap_listener *listener, void *context)
{
    supervisor->listener = listener;
    supervisor->listener_context = context;
}

/* Frees the words. */
static void tell_mishap(const struct supervisor *supervisor, bool is_grave, char *words)
{
    if (supervisor->listener)
        supervisor->listener(supervisor->listener_context, is_grave, words);
    free(words);
}

static size_t count_in_state(const struct supervisor *supervisor, enum state state)
{
    size_t count = 0;
    for (size_t i = 0; i < supervisor->slot_count; i++)
        count += supervisor->workers[i].state == state && !supervisor->workers[i].job.background;
    return count;
}

static size_t count_departing(const struct supervisor *supervisor)
{
    return count_in_state(supervisor, LEAVING) + count_in_state(supervisor, KILLED) +
           count_in_state(supervisor, UNKILLABLE);
}

size_t supervisor_running(const struct supervisor *supervisor)
{
    return count_in_state(supervisor, BUSY);
}

void supervisor_keep_to_one_process(struct supervisor *supervisor)
{
    supervisor->one_process = true;
}

bool supervisor_has_room(const struct supervisor *supervisor)
{
    size_t running = supervisor_running(supervisor);
    size_t alive = running + count_in_state(supervisor, IDLE) + count_departing(supervisor);
    if (supervisor->one_process)
        return running == 0;
    return running < supervisor->width && alive < 3 * supervisor->width;
}

bool supervisor_is_quiet(const struct supervisor *supervisor)
{
    return supervisor_running(supervisor) == 0 && count_departing(supervisor) == 0;
}

const char *supervisor_trouble(const struct supervisor *supervisor)
{
    return os_interrupted() ? "interrupted" : supervisor->trouble;
}

/* A hang at exit takes a whole time limit to tell from a slow exit, and one is proof enough. */
static bool is_exit_watched(const struct supervisor *supervisor, const struct worker *worker)
{
    return supervisor->listener && !worker->is_spoilt && !supervisor->saw_hang_at_exit &&
           !os_interrupted();
}

static void dismiss(const struct supervisor *supervisor, struct worker *worker)
{
    os_hang_up(worker->process);
    enter_state(
        worker, LEAVING,
        fmax(SECONDS_TO_LEAVE, is_exit_watched(supervisor, worker) ? worker->job.seconds : 0));
}

static struct worker *start_worker(struct supervisor *supervisor)
{
    for (struct worker *worker = supervisor->workers;
         worker < supervisor->workers + supervisor->slot_count; worker++)
        if (worker->state == VACANT) {
            fill_slot(worker, ++supervisor->workers_started);
            return worker;
        }
    die("a job was submitted when there was no room");
}

static struct worker *find_idle_worker(struct supervisor *supervisor, uint64_t number)
{
    for (size_t i = 0; i < supervisor->slot_count; i++)
        if (supervisor->workers[i].state == IDLE && supervisor->workers[i].number == number)
            return &supervisor->workers[i];
    return NULL;
}

void supervisor_dismiss(struct supervisor *supervisor, uint64_t worker)
{
    struct worker *idle = find_idle_worker(supervisor, worker);

    if (!idle)
        return;
    idle->is_spoilt = true;
    dismiss(supervisor, idle);
}

void supervisor_abandon(struct supervisor *supervisor, const void *context)
{
    for (size_t i = 0; i < supervisor->slot_count; i++)
        if (supervisor->workers[i].state == BUSY && supervisor->workers[i].job.context == context)
            kill_worker(&supervisor->workers[i]);
}

static enum lane lane_of_job(const struct job *job)
{
    return job->test_case ? warm_lane_of(job->test_case) : LANE_WARM;
}

static bool measures(const struct job *job)
{
    return job->test_case && is_perf(job->test_case);
}

/* A worker serves one device and one lane all its life: a driver reads only once whether to cache
 * compiled PTX, workers that only compile never pay for a context, and only one pays for starting
 * cuFile, or Vulkan and OpenGL. What other tests leave in a process can make a wait four times as
 * slow, so perf keeps apart. */
static bool may_share_a_worker(const struct job *one, const struct job *other)
{
    return one->device == other->device && lane_of_job(one) == lane_of_job(other) &&
           measures(one) == measures(other);
}

/* If no idle worker fits and there are enough of them, one makes way. */
static struct worker *find_warm_worker(struct supervisor *supervisor, const struct job *job)
{
    struct worker *misplaced = NULL;

    for (struct worker *worker = supervisor->workers;
         worker < supervisor->workers + supervisor->slot_count; worker++)
        if (worker->state == IDLE) {
            if (may_share_a_worker(&worker->job, job))
                return worker;
            misplaced = worker;
        }
    if (misplaced &&
        supervisor_running(supervisor) + count_in_state(supervisor, IDLE) >= supervisor->width)
        dismiss(supervisor, misplaced);
    return NULL;
}

static void clear_the_gpu_for(struct supervisor *supervisor, const struct worker *chosen)
{
    for (struct worker *worker = supervisor->workers;
         worker < supervisor->workers + supervisor->slot_count; worker++)
        if (worker->state == IDLE && worker != chosen)
            dismiss(supervisor, worker);
    while (count_in_state(supervisor, LEAVING) || count_in_state(supervisor, KILLED))
        supervisor_wait(supervisor, 1);
}

void supervisor_submit(struct supervisor *supervisor, const struct job *job)
{
    bool fresh =
        job->fresh || job->background || (job->test_case && (case_traits(job->test_case) & FRESH));
    struct worker *worker = NULL;

    if (!fresh)
        worker = job->worker ? find_idle_worker(supervisor, job->worker)
                             : find_warm_worker(supervisor, job);
    if (supervisor->one_process && !job->background)
        clear_the_gpu_for(supervisor, worker);
    if (!worker || worker->state != IDLE) /* it may have died during that wait */
        worker = start_worker(supervisor);
    assign_job(worker, job);
    worker->job.fresh = fresh;
}

static bool check_room(struct supervisor *supervisor)
{
    if (os_scratch_has_room())
        return true;
    if (!supervisor->trouble)
        supervisor->trouble = format_string(
            "cannot write in the workers' scratch folder: %s (TMPDIR chooses the place)",
            strerror(errno));
    return false;
}

static void deliver(struct supervisor *supervisor, struct worker *worker, enum job_end end,
                    const struct timed_result *timed)
{
    if (timed->result.verdict == VERDICT_FAIL && !check_room(supervisor))
        return;
    if (worker->first_loss && end == JOB_FINISHED)
        tell_mishap(supervisor, worker->first_loss_is_grave, copy_string(worker->first_loss));
    free(worker->first_loss);
    worker->first_loss = NULL;
    report_outcome(worker, end, timed);
}

static void deliver_loss(struct supervisor *supervisor, struct worker *worker, enum job_end end,
                         char *reason)
{
    struct timed_result timed = {os_now() - worker->started,
                                 {.verdict = VERDICT_FAIL, .retired = true}};
    snprintf(timed.result.reason, sizeof timed.result.reason, "%s", reason);
    free(reason);
    deliver(supervisor, worker, end, &timed);
}

static void take_result(struct supervisor *supervisor, struct worker *worker,
                        const struct timed_result *timed)
{
    const struct case_result *result = &timed->result;
    bool failed = result->verdict == VERDICT_FAIL || result->verdict == VERDICT_XFAIL;

    deliver(supervisor, worker, JOB_FINISHED, timed);
    history_add(&worker->history, &(struct past_case){worker->job.test_case, worker->job.seed,
                                                      timed->seconds, failed});
    worker->is_spoilt = result->retired && failed;
    if (result->retired || worker->job.fresh)
        dismiss(supervisor, worker);
    else
        enter_state(worker, IDLE, 0);
}

static void hear_channel(struct supervisor *supervisor, struct worker *worker)
{
    struct timed_result timed;
    enum reading reading = read_channel(worker, &timed);

    if (reading == READ_RESULT)
        take_result(supervisor, worker, &timed);
    if (reading == READ_NONSENSE) {
        deliver_loss(supervisor, worker, JOB_CRASHED,
                     copy_string("the process sent a garbled result"));
        kill_worker(worker);
    }
}

/* A scheduler may signal the workers before this process, and a test is not to blame for that. A
 * job that brings such an end on itself does so in the second worker too. */
static void start_again(struct supervisor *supervisor, struct worker *worker, const char *ending)
{
    enum os_end_cause cause = os_worker_end_cause(worker->process);
    char *input = worker->input;
    const struct job job = worker->job;
    char *words = format_string(
        "a worker %s during %s, which then ran to its end in another: %s", ending, last_job(worker),
        cause == OS_LACKED_A_FILE ? "the shared-memory file system is full"
        : cause == OS_KILLED      ? "see the kernel's log for a shortage of memory"
                                  : "the signal came from outside");

    worker->input = NULL;
    vacate_slot(worker);
    worker = start_worker(supervisor);
    assign_job(worker, &job);
    worker->first_loss = words;
    worker->first_loss_is_grave = cause == OS_KILLED;
    free(input);
}

/* The ending is looked at first, so that all that a dead worker wrote is there to be read. */
static void hear_news(struct supervisor *supervisor, struct worker *worker)
{
    const char *ending = os_worker_ending(worker->process);

    hear_channel(supervisor, worker);
    read_output(worker);
    if (!ending)
        return;

    enum os_end_cause cause = os_worker_end_cause(worker->process);
    bool is_own_doing = cause == OS_LEFT || cause == OS_FAILED;
    if (worker->state != BUSY) {
        if (cause == OS_FAILED && worker->state <= LEAVING && !worker->is_spoilt)
            tell_mishap(supervisor, true, describe_bad_exit(worker, ending));
    } else if (is_own_doing || (worker->first_loss && !os_interrupted())) {
        deliver_loss(supervisor, worker, JOB_CRASHED,
                     format_string("the process %s before it gave a result", ending));
    } else if (!os_interrupted() && !supervisor->is_closing) {
        start_again(supervisor, worker, ending);
        return;
    }
    vacate_slot(worker);
}

static void give_up_on(struct supervisor *supervisor, struct worker *worker)
{
    enter_state(worker, UNKILLABLE, 0);
    if (supervisor->trouble)
        return;
    supervisor->trouble = format_string(
        "a worker is still there %d s after it was killed, so it is stuck in the kernel, most "
        "likely in the GPU driver; it last ran %s; see the kernel's log",
        SECONDS_TO_DIE, last_job(worker));
    tell_mishap(supervisor, true, copy_string(supervisor->trouble));
}

static void hurry_those_leaving(struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->slot_count; i++)
        if (supervisor->workers[i].state == LEAVING)
            dismiss(supervisor, &supervisor->workers[i]);
}

static void enforce_deadline(struct supervisor *supervisor, struct worker *worker)
{
    if (worker->state == KILLED) {
        give_up_on(supervisor, worker);
        return;
    }
    if (worker->state == BUSY) {
        collect_stacks(worker);
        deliver_loss(supervisor, worker, JOB_TIMED_OUT,
                     format_string("no result after %g s", worker->job.seconds));
    } else if (is_exit_watched(supervisor, worker)) {
        collect_stacks(worker);
        supervisor->saw_hang_at_exit = true;
        tell_mishap(supervisor, true, describe_bad_exit(worker, "hung"));
        hurry_those_leaving(supervisor);
    }
    kill_worker(worker);
}

/* A scheduler that suspends a job stops the workers with this process. That time is not theirs. */
static void discount_suspension(struct supervisor *supervisor, double seconds_waited)
{
    static const double longest_ordinary_delay = 1;
    double now = os_now(), absence = now - supervisor->last_look;

    if (supervisor->last_look > 0 && absence > fmax(seconds_waited, 0) + longest_ordinary_delay)
        for (size_t i = 0; i < supervisor->slot_count; i++)
            supervisor->workers[i].deadline += absence;
    supervisor->last_look = now;
}

void supervisor_wait(struct supervisor *supervisor, double seconds)
{
    double now = os_now();

    for (size_t i = 0; i < supervisor->slot_count; i++) {
        const struct worker *worker = &supervisor->workers[i];
        supervisor->processes[i] = worker->process;
        if (worker->state != VACANT && worker->deadline - now < seconds)
            seconds = worker->deadline - now;
    }
    os_await_workers(supervisor->processes, supervisor->slot_count, seconds);
    discount_suspension(supervisor, seconds);

    /* Deadlines are held against the time before the wait: a supervisor that was itself stopped
     * for a while first hears what arrived meanwhile. */
    for (size_t i = 0; i < supervisor->slot_count; i++) {
        struct worker *worker = &supervisor->workers[i];
        if (worker->state != VACANT && os_worker_has_news(worker->process))
            hear_news(supervisor, worker);
        if (worker->state != VACANT && worker->deadline <= now)
            enforce_deadline(supervisor, worker);
    }
}

static bool is_anyone_left(const struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->slot_count; i++)
        if (supervisor->workers[i].state != VACANT && supervisor->workers[i].state != UNKILLABLE)
            return true;
    return false;
}

static void ask_to_finish(struct worker *worker)
{
    os_send_to_worker(worker->process, "", 1);
    worker->job.seconds = SECONDS_TO_FINISH;
    enter_state(worker, BUSY, SECONDS_TO_FINISH);
}

static void send_away(const struct supervisor *supervisor, struct worker *worker)
{
    if (worker->state == IDLE)
        dismiss(supervisor, worker);
    else if (worker->state == BUSY)
        (worker->job.endless ? ask_to_finish : kill_worker)(worker);
}

void supervisor_close(struct supervisor *supervisor)
{
    supervisor->is_closing = true;
    if (os_interrupted())
        hurry_those_leaving(supervisor);
    for (size_t i = 0; i < supervisor->slot_count; i++)
        send_away(supervisor, &supervisor->workers[i]);
    while (is_anyone_left(supervisor))
        supervisor_wait(supervisor, 1);
    for (size_t i = 0; i < supervisor->slot_count; i++)
        if (supervisor->workers[i].state != VACANT)
            vacate_slot(&supervisor->workers[i]);

    os_end_supervising();
    free(supervisor->trouble);
    free(supervisor->processes);
    free(supervisor->workers);
    free(supervisor);
}
