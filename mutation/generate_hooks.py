"""Write the hooks through which the mutation program changes calls (mutation/hooks.h).

Usage: generate_hooks.py OUTPUT -- PREPROCESSOR...
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import bindgen
from changes import Change, Changes
from triggers import Trigger, effect, row_length, triggers, value_of

# Only queries: a call that could change a real device's settings is never touched.
NVML_QUERY = re.compile(
    r"nvml(Init|Shutdown|ErrorString|EventSet|SystemEventSet|Gpm(Sample|Metrics|Query)"
    r"|\w*RegisterEvents|[A-Za-z]*?(Get|Query|Is|OnSame|Validate)[A-Z])"
)
STATUS_IS_ANSWER = ("cudaGetLastError", "cudaPeekAtLastError")
AFTER_THE_CALL = ("OUTPUT", "ERROR")


def is_public(function: bindgen.Function) -> bool:
    return not function.per_thread and not function.symbol.startswith("__cuda")


def is_hooked(api: bindgen.Api, function: bindgen.Function) -> bool:
    return api.module.name != "nvml" or bool(NVML_QUERY.match(function.name))


def assign(change: Change, condition: str, value: str) -> str:
    if not change.copied:
        return f"CHANGE({condition}, {change.place}, {value});"
    return f"CHANGE_FIELD({condition}, {change.parameter}, {change.label}, {value});"


def apply(change: Change, mutant: int) -> str:
    if change.kind == "ERROR":
        return f"CHANGE_ERROR({mutant}, result_);"
    if change.kind == "OUTPUT":
        return f"CHANGE_OUTPUT({mutant}, result_, {change.parameter}, {change.place});"
    value = f"CHANGED_{change.kind}({change.place}{f', {change.bit}U' if change.bit else ''})"
    return assign(change, f"offer_change({mutant})", value)


class Hook:
    """One function's mutants. The one that does nothing is number `at`, and the rest follow."""

    def __init__(self, api: bindgen.Api, finder: Changes, function: bindgen.Function, at: int):
        self.function, self.at, self.module = function, at, api.module
        status = api.module.status
        self.changes = [] if function.result == "void" else [*finder.of(function, status)]
        is_triggered = finder.fine and function.result == status
        self.triggers: list[Trigger] = [*triggers(finder, function)] if is_triggered else []
        self.effect, self.row_length = effect(finder, function), row_length(finder, function)
        self.call = f"REAL({at}, {function.symbol})({function.argument_list});"

    def rows(self) -> Iterator[str]:
        """Each from its kind on."""
        yield f'MUTATE_NOTHING, "", (cubind_fn)hook_{self.function.symbol}'
        yield from (f'MUTATE_{each.kind}, "{each.target}"' for each in self.changes)
        for each in self.triggers:
            outcome = "leaks" if each.kind == "LEAK" else self.effect
            yield f'MUTATE_{each.kind}, "{each.target}", NULL, "{outcome}"'

    def triggered_call(self) -> Iterator[str]:
        first, count = self.at + 1 + len(self.changes), str(len(self.triggers))
        length = self.row_length if self.effect == "short" else None
        operands = ", ".join(each.operand for each in self.triggers)
        if length:  # an empty copy cannot be shortened
            count = f"{value_of(length)} > 0 ? {count} : 0"
        yield f"const uint64_t operands_[] = {{{operands}}};"
        yield f"bool triggered_ = enter_function({first}, operands_, {count});"
        if length:
            yield assign(length, "triggered_", f"{length.place} - 1")
            yield f"result_ = {self.call}"
        else:
            status = "UNKNOWN_ERROR" if self.effect == "refused" else "0"
            yield f"result_ = triggered_ ? {status} : {self.call}"
        yield f"leave_function({first});"

    def body(self) -> Iterator[str]:
        at, result = self.at, self.function.result
        if result == "void":
            yield from (f"if (is_active({at})) return;", self.call, f"note_call({at}, 0);")
            return

        copies = {change.parameter: change.copied for change in self.changes if change.copied}
        steps = [
            (each.kind in AFTER_THE_CALL, apply(each, number))
            for number, each in enumerate(self.changes, at + 1)
        ]
        status = {self.module.status: "(int)result_", "CUfileError_t": "(int)result_.err"}
        refusal = "0" if self.function.name in STATUS_IS_ANSWER else status.get(result, "0")
        yield from (f"{c_type} {name}_copy;" for name, c_type in copies.items())
        yield f"{result} result_ = {{0}};"  # zero is success in every library
        yield f"if (is_active({at})) return result_;"
        yield from (step for after, step in steps if not after)
        yield from self.triggered_call() if self.triggers else [f"result_ = {self.call}"]
        yield f"note_call({at}, {refusal});"
        yield from (step for after, step in steps if after)
        yield "return result_;"


def source(preprocessor: list[str]) -> Iterator[str]:
    rows: list[str] = []
    yield from (f'#include "{module.header}"' for module in bindgen.MODULES.values())
    yield '#include "mutation/hooks.h"'
    for module in bindgen.MODULES.values():
        api = bindgen.read_api(module, preprocessor)
        finder = Changes(api)
        for function in filter(is_public, api.functions):
            head = f'{module.constant}, "{function.symbol}", "{function.name}"'
            if not is_hooked(api, function):
                rows.append(f'{{{head}, MUTATE_NOTHING, "", NULL}},')
                continue
            hook = Hook(api, finder, function, len(rows))
            yield f"#undef {function.symbol}"
            yield f"static {function.result} hook_{function.symbol}({function.parameter_list})"
            yield "\n    ".join(["{", *hook.body()]) + "\n}"
            rows += [f"{{{head}, {row}}}," for row in hook.rows()]
    yield from ("const struct mutant mutants[] = {", *rows, "};")
    yield f"const size_t mutant_count = {len(rows)};\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("\n".join(source(sys.argv[3:])), encoding="ascii")
