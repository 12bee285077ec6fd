/* Mutants are begun in a random order, those of `nothing` first, and each is seen through. So a
 * campaign that runs out of time has decided a fair sample. */
#include "mutation/trials.h"

#include "mutation/inject.h"
#include "mutation/lanes.h"
#include "mutation/trigger.h"
#include "os/system.h"
#include "runner/base/options.h"
#include "runner/base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The GPU is shared: a campaign stops before it becomes a stream of faults. */
enum { MOST_FAULTS = 12 };

/* This many mutants may wait for their lanes before no more are begun. */
enum { MOST_WAITING = 64 };

/* No mutant is begun in this part of the time. */
#define LAST_PART 0.15

/* A worker checks a failure by running the case again with no mutant. If it dies first, or that
 * fails too, an earlier mutant may be to blame, or this one, or neither. New workers tell which. */
enum attempt { IN_ANY_WORKER, IN_NEW_WORKER, WITH_NO_MUTANT };

struct turn {
    struct trial *trial;
    uint64_t lot;
    bool running;
    enum attempt attempt;
    struct roster *roster;
};

struct roster {
    struct campaign *campaign;
    struct turn *turns;
    size_t count, begun;
    int faults;
};

static bool is_gpu_fault(const char *reason)
{
    static const char *const signs[] = {
        "_ILLEGAL_ADDRESS",    "IllegalAddress",    "_ILLEGAL_INSTRUCTION", "IllegalInstruction",
        "_MISALIGNED_ADDRESS", "MisalignedAddress", "_LAUNCH_FAILED",       "LaunchFailure",
    };

    for (size_t i = 0; i < COUNT(signs); i++)
        if (strstr(reason, signs[i]))
            return true;
    return false;
}

static const struct covering_case *next_case(const struct trial *trial)
{
    return &trial->cases[trial->tried];
}

static void end_case(struct turn *turn, bool caught)
{
    struct trial *trial = turn->trial;

    turn->attempt = IN_ANY_WORKER;
    if (caught) {
        trial->status = CAUGHT;
        trial->caught_by = next_case(trial)->test_case->name;
    }
    if (++trial->tried == trial->case_count && !caught)
        trial->status = trial->took_effect ? SURVIVED : UNEXERCISED;
}

static void note_failure(struct turn *turn, const char *reason)
{
    struct trial *trial = turn->trial;

    free(trial->reason);
    trial->reason = printable(reason, strlen(reason));
    trial->faulted = is_gpu_fault(trial->reason);
    turn->roster->faults += trial->faulted;
}

static void on_outcome(void *context, const struct outcome *outcome)
{
    struct turn *turn = context;
    struct trial *trial = turn->trial;
    const enum verdict verdict = outcome->result->verdict;

    leave_lane(turn->roster->campaign, next_case(trial)->test_case);
    turn->running = false;
    trial->seconds += outcome->seconds;
    if (turn->attempt == WITH_NO_MUTANT) {
        end_case(turn, verdict == VERDICT_PASS);
        return;
    }
    trial->took_effect |= strcmp(outcome->reply, NO_EFFECT) != 0;
    if (verdict == VERDICT_FAIL)
        note_failure(turn, outcome->result->reason);
    if (outcome->end != JOB_FINISHED || strcmp(outcome->reply, UNSOUND) == 0)
        turn->attempt++;
    else
        end_case(turn, verdict == VERDICT_FAIL);
}

/* A case has as long as a run gives it, so only what a run would report is caught. */
static void take_turn(struct campaign *campaign, struct turn *turn)
{
    const struct test_case *test_case = next_case(turn->trial)->test_case;
    char *number = format_string("%td", turn->trial->mutant - mutants);

    turn->running = true;
    submit_in_lane(campaign,
                   (struct job){.test_case = test_case,
                                .input = turn->attempt == WITH_NO_MUTANT ? SURVEY : number,
                                .seconds = fmax(DEFAULT_TIMEOUT, test_case->test->seconds),
                                .fresh = turn->attempt != IN_ANY_WORKER,
                                .on_outcome = on_outcome,
                                .context = turn});
    free(number);
}

/* Whether less than this part of the time is left. */
static bool is_past(const struct campaign *campaign, double part)
{
    const double seconds = campaign->settings.seconds;

    return seconds > 0 && os_now() > campaign->deadline - part * seconds;
}

static const char *reason_to_stop(const struct campaign *campaign, int faults)
{
    if (faults >= MOST_FAULTS)
        return "too many mutants have faulted the GPU";
    if (is_past(campaign, 0))
        return "the time is up";
    return supervisor_trouble(campaign->supervisor);
}

/* The first begun mutant whose next case can start, and is ALONE or is not; or else a new one; or
 * NULL. */
static struct turn *next_turn(struct roster *roster, const struct campaign *campaign, bool alone)
{
    size_t waiting = 0;

    for (struct turn *turn = roster->turns; turn < roster->turns + roster->count; turn++) {
        const bool is_new = turn == roster->turns + roster->begun;

        if (is_new && (alone || waiting >= MOST_WAITING || is_past(campaign, LAST_PART)))
            return NULL;
        roster->begun += is_new;
        if (turn->trial->status != UNDECIDED || turn->running)
            continue;
        const enum lane lane = next_case(turn->trial)->lane;
        if ((lane == LANE_ALONE) == alone && has_room(campaign, lane))
            return turn;
        waiting++;
    }
    return NULL;
}

/* Runs the cases that are ALONE, or those that are not, until none is due. Says if any was. */
static bool run_phase(struct campaign *campaign, struct roster *roster, bool alone)
{
    struct supervisor *supervisor = campaign->supervisor;
    bool ran = false;

    while (!reason_to_stop(campaign, roster->faults)) {
        bool is_open = has_room(campaign, alone ? LANE_ALONE : LANE_WARM);
        struct turn *turn = is_open ? next_turn(roster, campaign, alone) : NULL;

        if (turn)
            take_turn(campaign, turn);
        else if (is_open && !supervisor_running(supervisor))
            break;
        else
            supervisor_wait(supervisor, 1);
        ran |= turn != NULL;
    }
    return ran;
}

static int by_lot(const void *left, const void *right)
{
    const struct turn *a = left, *b = right;

    return (a->lot > b->lot) - (a->lot < b->lot);
}

const char *run_trials(struct campaign *campaign)
{
    struct roster roster = {campaign, new_zeroed(mutant_count, sizeof(struct turn))};

    for (struct trial *trial = campaign->trials; trial < campaign->trials + mutant_count; trial++) {
        uint64_t lot = draw_for(trial->mutant, campaign->settings.seed, "order");

        if (trial->status == UNDECIDED)
            roster.turns[roster.count++] = (struct turn){
                trial, trial->mutant->kind == MUTATE_NOTHING ? lot >> 32 : lot, .roster = &roster};
    }
    qsort(roster.turns, roster.count, sizeof(struct turn), by_lot);
    do
        run_phase(campaign, &roster, false);
    while (run_phase(campaign, &roster, true));

    const char *stopped = reason_to_stop(campaign, roster.faults);
    free(roster.turns);
    return !stopped && roster.begun < roster.count ? "the time is up" : stopped;
}
