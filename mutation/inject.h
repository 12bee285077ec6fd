/* The mutation program's workers: they inject a mutant and run a case, or survey what it calls. */
#pragma once

#include <stdint.h>

/* A job's input is the number of a mutant, or SURVEY.
 *
 * A survey's reply lists the mutants that the case could notice, each as "+NUMBER:CALLS". The sign
 * is '-' if a call of that function under test was refused, which disqualifies the case.
 *
 * When a mutant makes a case fail, the case runs again without it. The reply is UNSOUND if it
 * fails then too: some mutant has spoiled the worker, and the failure shows nothing yet. It is
 * NO_EFFECT if the case passes and has not triggered the mutant. */
#define SURVEY "survey"
#define UNSOUND "unsound"
#define NO_EFFECT "no effect"

/* Before any worker starts. Without it, nothing triggers a mutant, and no time goes on looking. */
void use_triggers(uint64_t seed);

/* For a process that is_subprocess() recognises. */
int injecting_main(int argc, char **argv);
