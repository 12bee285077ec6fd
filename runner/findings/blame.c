/* Of two accounts of which tests failed, the shorter is believed. An account names each cause, and
 * then picks its failures out from the passing tests that met it too. So a few causes that nearly
 * always fail their tests beat many causes, and beat one that most tests meet unharmed. */
#include "runner/findings/blame.h"

#include "runner/base/text.h"
#include "runner/findings/functions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SHARED_CAUSES = 32, MAX_CALLS = 256, MAX_FUNCTIONS = 4096 };

/* The length, in nats, of the name of one function in a thousand. */
static const double length_of_a_name = 7;

/* A function, or any other cause. */
struct suspect {
    char *name;
    size_t passes, failures; /* the passing tests that met it; the failures that are put to it */
    size_t *callers;         /* the failures that it might explain, as indexes */
    size_t caller_count, caller_capacity;
    size_t leaving; /* scratch: how many of its failures another suspect would take */
};

struct inquiry {
    struct symptom *symptoms;
    size_t count;
    size_t *blamed; /* for each symptom, its suspect */
    struct suspect *suspects;
    size_t suspect_count, suspect_capacity;
    json_t *by_name; /* each suspect's index, under a runtime twin's name too */
};

/* The suspects */

/* The most accused of the driver functions beneath a runtime function, or -1. */
static ptrdiff_t find_driver_twin(const struct inquiry *inquiry, const char *runtime)
{
    ptrdiff_t best = -1;

    for (size_t i = 0; i < inquiry->suspect_count; i++)
        if ((best < 0 || inquiry->suspects[i].failures > inquiry->suspects[best].failures) &&
            are_twins(runtime, inquiry->suspects[i].name))
            best = (ptrdiff_t)i;
    return best;
}

static size_t suspect_named(struct inquiry *inquiry, const char *name)
{
    const json_t *known = json_object_get(inquiry->by_name, name);
    if (known)
        return (size_t)json_integer_value(known);

    bool may_have_twin =
        is_runtime_function(name) && json_object_size(inquiry->by_name) < MAX_FUNCTIONS;
    ptrdiff_t index = may_have_twin ? find_driver_twin(inquiry, name) : -1;
    if (index < 0) {
        inquiry->suspects = grow_array(inquiry->suspects, &inquiry->suspect_capacity,
                                       inquiry->suspect_count + 1, sizeof(struct suspect));
        index = (ptrdiff_t)inquiry->suspect_count++;
        inquiry->suspects[index] = (struct suspect){.name = copy_string(name)};
    }
    json_object_set_new_nocheck(inquiry->by_name, name, json_integer(index));
    return (size_t)index;
}

static struct suspect *find_suspect(struct inquiry *inquiry, const char *name)
{
    size_t index = suspect_named(inquiry, name); /* which may move them all */
    return &inquiry->suspects[index];
}

/* Some have no other mention, since every test that calls them fails. */
static void enter_called_driver_functions(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->count; i++) {
        const char *calls = inquiry->symptoms[i].result->called;
        for (char *function = NULL; (function = take_function(&calls)); free(function))
            if (!is_runtime_function(function))
                suspect_named(inquiry, function);
    }
}

static void enter_functions(struct inquiry *inquiry, const struct journal *journal, bool of_runtime)
{
    const char *name = NULL;
    json_t *passes = NULL;

    for (size_t i = 0; i < inquiry->count; i++)
        if (is_runtime_function(inquiry->symptoms[i].cause) == of_runtime) {
            inquiry->blamed[i] = suspect_named(inquiry, inquiry->symptoms[i].cause);
            inquiry->suspects[inquiry->blamed[i]].failures++;
        }
    json_object_foreach (journal->passing_callers, name, passes) {
        char *function = function_at(name);
        if (function && is_runtime_function(function) == of_runtime)
            find_suspect(inquiry, function)->passes += (size_t)json_integer_value(passes);
        free(function);
    }
}

static void count_passes_of_topics(struct inquiry *inquiry, const struct journal *journal)
{
    for (size_t i = 0; i < journal->count; i++) {
        if (journal->results[i].status != STATUS_PASS)
            continue;
        char *topic = topic_of(journal->results[i].test);
        if (json_object_get(inquiry->by_name, topic))
            find_suspect(inquiry, topic)->passes++;
        free(topic);
    }
}

static void enter_calls(struct inquiry *inquiry, size_t failure, const char *calls)
{
    char *function = NULL;

    for (size_t i = 0; i < MAX_CALLS && (function = take_function(&calls)); i++) {
        struct suspect *suspect = find_suspect(inquiry, function);

        free(function);
        if (suspect->caller_count && suspect->callers[suspect->caller_count - 1] == failure)
            continue;
        suspect->callers = grow_array(suspect->callers, &suspect->caller_capacity,
                                      suspect->caller_count + 1, sizeof(size_t));
        suspect->callers[suspect->caller_count++] = failure;
    }
}

/* A function that was seen to go wrong may have been misled by an earlier call of the test, but is
 * not excused by a fixture's, since nearly every test shares those. */
static void enter_callers(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->count; i++) {
        const struct symptom *symptom = &inquiry->symptoms[i];
        const struct result *result = symptom->result;

        if (is_known_fault(result) || result->needs || result->threads || result->caused_by)
            continue;
        enter_calls(inquiry, i, result->called);
        if (symptom->grounds != GROUNDS_SEEN)
            enter_calls(inquiry, i, result->auxiliary);
    }
}

/* The accounts */

/* That a function crashed or hung once is no sign that it spoilt another test's results. */
static void discount_stacks(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->count; i++)
        if (inquiry->symptoms[i].result->threads)
            inquiry->suspects[inquiry->blamed[i]].failures--;
}

static double length_of_account(size_t failures, size_t passes)
{
    double k = (double)failures, p = (double)passes;
    return failures ? length_of_a_name + lgamma(k + p + 1) - lgamma(k + 1) - lgamma(p + 1) : 0;
}

static double rate_of(size_t failures, size_t passes)
{
    return (double)failures / (double)(failures + passes);
}

/* A failure is reassigned once at most, and not to what fails its tests far more rarely. */
static bool may_take(const struct inquiry *inquiry, const struct suspect *taker, size_t failure)
{
    const struct suspect *holder = &inquiry->suspects[inquiry->blamed[failure]];
    enum grounds grounds = inquiry->symptoms[failure].grounds;
    double rate = rate_of(taker->caller_count, taker->passes);

    return holder != taker && grounds != GROUNDS_SHARED &&
           2 * rate >= rate_of(holder->failures, holder->passes) &&
           (grounds != GROUNDS_SEEN || 3 * rate >= 1);
}

/* Lists the failures that a suspect may take, and returns how many there are. */
static size_t list_takings(const struct inquiry *inquiry, const struct suspect *taker, size_t *list)
{
    size_t count = 0;

    for (size_t i = 0; i < taker->caller_count; i++)
        if (may_take(inquiry, taker, taker->callers[i]))
            list[count++] = taker->callers[i];
    return count;
}

static bool accuses_an_action(const struct symptom *symptom)
{
    return symptom->grounds == GROUNDS_SEEN ||
           (symptom->function && role_of(symptom->function) == ROLE_ACTION);
}

/* How much shorter the account gets if the suspect takes these failures. */
static double saving(const struct inquiry *inquiry, const struct suspect *taker, const size_t *list,
                     size_t count)
{
    double saved = length_of_account(taker->failures, taker->passes) -
                   length_of_account(taker->failures + count, taker->passes);
    size_t causes = taker->failures > 0;

    for (size_t i = 0; i < count; i++)
        inquiry->suspects[inquiry->blamed[list[i]]].leaving++;
    for (size_t i = 0; i < count; i++) {
        struct suspect *holder = &inquiry->suspects[inquiry->blamed[list[i]]];
        if (!holder->leaving)
            continue;
        saved += length_of_account(holder->failures, holder->passes) -
                 length_of_account(holder->failures - holder->leaving, holder->passes);
        holder->leaving = 0;
        causes++;
    }
    /* Some of a faulty function's tests always share a rare call. Taking those joins nothing. */
    return count && causes == 1 && accuses_an_action(&inquiry->symptoms[list[0]]) ? 0 : saved;
}

/* NULL if no suspect shortens the account. `list` is room for every failure. */
static struct suspect *find_best_taker(const struct inquiry *inquiry, size_t *list)
{
    struct suspect *best = NULL;
    double most = 1e-6;

    for (size_t i = 0; i < inquiry->suspect_count; i++) {
        struct suspect *taker = &inquiry->suspects[i];
        size_t count = list_takings(inquiry, taker, list);
        double saved = count ? saving(inquiry, taker, list, count) : 0;
        if (saved > most) {
            most = saved;
            best = taker;
        }
    }
    return best;
}

static void replace(char **string, const char *with)
{
    free(*string);
    *string = copy_string(with);
}

static void take(struct inquiry *inquiry, struct suspect *taker, size_t *list)
{
    for (size_t i = list_takings(inquiry, taker, list); i-- > 0;) {
        inquiry->suspects[inquiry->blamed[list[i]]].failures--;
        inquiry->blamed[list[i]] = (size_t)(taker - inquiry->suspects);
        taker->failures++;
        replace(&inquiry->symptoms[list[i]].function, taker->name);
        inquiry->symptoms[list[i]].grounds = GROUNDS_SHARED;
    }
}

static void find_shared_causes(struct inquiry *inquiry, const struct journal *journal)
{
    size_t *list = new_zeroed(inquiry->count, sizeof *list);
    struct suspect *taker = NULL;

    count_passes_of_topics(inquiry, journal);
    enter_callers(inquiry);
    discount_stacks(inquiry);
    for (int i = 0; i < MAX_SHARED_CAUSES && (taker = find_best_taker(inquiry, list)); i++)
        take(inquiry, taker, list);
    free(list);
}

/* A body that fails at one line through both APIs fails for the driver's reason. */
static void follow_twins(struct inquiry *inquiry)
{
    json_t *by_twin_name = json_object();

    for (size_t i = 0; i < inquiry->count; i++)
        if (starts_with(inquiry->symptoms[i].result->test, "driver."))
            set_integer(by_twin_name, twin_name(inquiry->symptoms[i].result->test), (long long)i);
    for (size_t i = 0; i < inquiry->count; i++) {
        const struct symptom *symptom = &inquiry->symptoms[i];
        const json_t *found = json_object_get(by_twin_name, twin_name(symptom->result->test));
        size_t twin = found ? (size_t)json_integer_value(found) : i;
        const char *place = inquiry->symptoms[twin].place;

        if (place && symptom->place && strcmp(place, symptom->place) == 0 &&
            symptom->kind == inquiry->symptoms[twin].kind)
            inquiry->blamed[i] = inquiry->blamed[twin];
    }
    json_decref(by_twin_name);
}

void reassign_blame(struct symptom *symptoms, size_t count, const struct journal *journal)
{
    struct inquiry inquiry = {.symptoms = symptoms,
                              .count = count,
                              .blamed = new_zeroed(count, sizeof(size_t)),
                              .suspects = new_zeroed(1, sizeof(struct suspect)),
                              .suspect_capacity = 1,
                              .by_name = json_object()};

    /* A runtime function finds its twin only among those that are already there. */
    enter_functions(&inquiry, journal, false);
    enter_called_driver_functions(&inquiry);
    enter_functions(&inquiry, journal, true);
    if (json_object_size(journal->passing_callers))
        find_shared_causes(&inquiry, journal);
    follow_twins(&inquiry);
    for (size_t i = 0; i < count; i++)
        replace(&symptoms[i].cause, inquiry.suspects[inquiry.blamed[i]].name);

    for (size_t i = 0; i < inquiry.suspect_count; i++) {
        free(inquiry.suspects[i].name);
        free(inquiry.suspects[i].callers);
    }
    free(inquiry.suspects);
    free(inquiry.blamed);
    json_decref(inquiry.by_name);
}
