#!/bin/sh
# Runs one module's tests for `make check`: run-suite.sh PROGRAM DIR/MODULE.suite
# RUN_FLAGS adds flags, as in `make check RUN_FLAGS='--require gpu'`.
program=$1
module=$(basename "$2" .suite)

# Under `make -j` the modules take turns: each has its own workers, and some tests need the GPU to
# themselves.
exec 9>suites.lock
flock 9 || echo "# no lock, so other modules may run beside this one"

# shellcheck disable=SC2086 # the flags are to be split
${EMULATOR-} "$program" run "$module.*" --format tap ${RUN_FLAGS-} 9>&-
status=$?

# The TAP itself tells of failures and skips. Automake would count their statuses as errors too.
case $status in
1 | 77) exit 0 ;;
*) exit "$status" ;;
esac
