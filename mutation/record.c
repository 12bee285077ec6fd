#include "mutation/record.h"

#include "mutation/trigger.h"
#include "runner/base/errors.h"
#include "runner/base/text.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const char *const fate_names[] = {"unexercised", "excluded", "undecided", "survived",
                                         "caught"};

static struct trial *find_trial(const struct campaign *campaign, const char *function, int kind,
                                const char *target)
{
    for (size_t i = 0; i < mutant_count; i++)
        if ((int)mutants[i].kind == kind && strcmp(mutants[i].symbol, function) == 0 &&
            strcmp(mutants[i].target, target) == 0)
            return &campaign->trials[i];
    return NULL;
}

static bool take_hint(struct campaign *campaign, json_t *line)
{
    const char *symbol = NULL, *kind = NULL, *target = NULL, *caught_by = NULL;

    if (json_unpack(line, "{s:s, s:s, s:s, s?s}", "symbol", &symbol, "mutation", &kind, "target",
                    &target, "caught_by", &caught_by) != 0)
        return false;
    if (!caught_by || !find_case(caught_by))
        return true;

    struct trial *trial =
        find_trial(campaign, symbol, find_word(kind, mutation_names, MUTATION_KINDS), target);
    if (trial && !trial->hint)
        trial->hint = copy_string(caught_by);
    return true;
}

bool read_hints(struct campaign *campaign, const char *path)
{
    FILE *file = fopen(path, "rb");
    bool sound = true;

    if (!file)
        return complain("cannot read %s: %s", path, strerror(errno));
    for (int number = 1, next; sound && (next = fgetc(file)) != EOF;) {
        if (next == '\r' || next == '\n') {
            number += next == '\n';
            continue;
        }
        ungetc(next, file);
        json_t *line = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL);
        if (!line || !take_hint(campaign, line))
            sound = complain("%s:%d: this is not a line of a mutation record", path, number);
        json_decref(line);
    }
    fclose(file);
    return sound;
}

static json_t *describe(const struct trial *trial, uint64_t seed)
{
    const struct mutant *mutant = trial->mutant;
    char *trigger = describe_trigger(mutant, seed);
    json_t *line = json_pack(
        "{s:s, s:s, s:s, s:s, s:s, s:s*, s:s*, s:s, s:I, s:I, s:f, s:s*, s:s*, s:b}", "module",
        cubind_module_name(mutant->module), "function", mutant->function, "symbol", mutant->symbol,
        "mutation", mutation_names[mutant->kind], "target", mutant->target, "trigger", trigger,
        "effect", mutant->effect, "fate", fate_names[trial->status], "covering",
        (json_int_t)trial->covering, "tried", (json_int_t)trial->tried, "seconds", trial->seconds,
        "caught_by", trial->caught_by, "reason", trial->caught_by ? trial->reason : NULL, "faulted",
        trial->faulted);

    free(trigger);
    return line;
}

bool write_record(const struct campaign *campaign, const char *path)
{
    FILE *file = fopen(path, "wb");
    bool written = file != NULL;

    for (size_t i = 0; written && i < mutant_count; i++) {
        if (!campaign->trials[i].selected)
            continue;
        json_t *line = describe(&campaign->trials[i], campaign->settings.seed);
        written = json_dumpf(line, file, JSON_COMPACT | JSON_REAL_PRECISION(3)) == 0 &&
                  fputc('\n', file) != EOF;
        json_decref(line);
    }
    if (file && fclose(file) != 0)
        written = false;
    return written || complain("cannot write %s: %s", path, strerror(errno));
}
