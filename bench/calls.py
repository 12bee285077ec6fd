"""Compares a call through libcubind.a with a direct call and with NVIDIA's Python bindings.

Usage: calls.py FOLDER, where `make bench` built the loops. The three ways take turns in one
process on one context, and each figure is the median of its rounds.
"""

from __future__ import annotations

import ctypes
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROUNDS = 201
PYTHON_ROUNDS = 21
PROCESSES = 201
ALLOCATIONS = 500


class Scene(ctypes.Structure):
    """struct scene, of scene.h."""

    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("kernel", ctypes.c_void_p),
        ("allocations", ctypes.c_uint64 * ALLOCATIONS),
        ("arguments", ctypes.c_void_p * 512),
        ("attributes", ctypes.c_int * 16),
    )


@dataclass(frozen=True)
class Case:
    title: str
    loop: str
    calls: int  # in a round; few enough launches that the stream's queue never fills
    kernel: tuple[bytes, int] | None = None  # the type and number of its arguments


CASES = (
    Case("cuCtxGetCurrent", "time_get_context", 100_000),
    Case("pointer attribute, one", "time_one_attribute", 10_000),
    Case("pointer attributes, batch of 1", "time_batch_of_1", 10_000),
    Case("pointer attributes, batch of 16", "time_batch_of_16", 5_000),
    Case("launch, no argument", "time_launch", 200, (b"int *", 0)),
    Case("launch, 1 argument", "time_launch", 200, (b"int *", 1)),
    Case("launch, 16 arguments", "time_launch", 200, (b"int *", 16)),
    Case("launch, 256 arguments", "time_launch", 200, (b"int *", 256)),
    Case("launch, 512 arguments", "time_launch", 200, (b"int *", 512)),
    Case("launch, 2 KiB struct", "time_launch", 200, (b"block", 1)),
)


def c_round(library: ctypes.CDLL, case: Case, scene: Scene) -> float:
    loop = library[case.loop]
    loop.restype = ctypes.c_double
    taken = float(loop(ctypes.byref(scene), ctypes.c_long(case.calls)))
    if taken < 0:
        sys.exit(f"{case.title}: a call failed")
    return taken / case.calls


def python_calls(driver: Any, case: Case, scene: Scene) -> tuple[Any, list[tuple[Any, ...]]]:
    """A function and the arguments of each call, made ahead in the bindings' own types.

    A launch gets its arguments already packed, which is the bindings' fastest way.
    """
    attributes = [driver.CUpointer_attribute(value) for value in scene.attributes]
    pointers = [driver.CUdeviceptr(address) for address in scene.allocations]
    if case.kernel:
        kernel, stream = driver.CUfunction(scene.kernel), driver.CUstream(scene.stream)
        launch = (kernel, 1, 1, 1, 1, 1, 1, 0, stream, ctypes.addressof(scene.arguments), 0)
        return driver.cuLaunchKernel, [launch] * case.calls
    if case.loop == "time_get_context":
        return driver.cuCtxGetCurrent, [()] * ALLOCATIONS
    if case.loop == "time_one_attribute":
        return driver.cuPointerGetAttribute, [(attributes[0], pointer) for pointer in pointers]
    batch = attributes[: 1 if case.loop == "time_batch_of_1" else 16]
    return driver.cuPointerGetAttributes, [(len(batch), batch, pointer) for pointer in pointers]


def python_round(driver: Any, case: Case, scene: Scene) -> float:
    function, calls = python_calls(driver, case, scene)
    start = time.perf_counter()
    for arguments in calls:
        result = function(*arguments)
    taken = time.perf_counter() - start
    if result[0] != 0 or driver.cuStreamSynchronize(scene.stream)[0] != 0:
        sys.exit(f"{case.title}: a call from Python failed")
    return taken / len(calls)


def sample(ways: list[Callable[[], float]], rounds: int) -> list[list[float]]:
    """The ways take turns, and turns at going first, so that drift favours none."""
    samples: list[list[float]] = [[] for _ in ways]
    for turn in range(rounds * len(ways)):
        way = (turn + turn // len(ways)) % len(ways)
        samples[way].append(ways[way]())
    return samples


def medians(ways: list[Callable[[], float]], rounds: int) -> list[float]:
    return [statistics.median(values) for values in sample(ways, rounds)]


def row(title: str, *cells: str) -> None:
    print(f"{title:32}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def compare(case: Case, scene: Scene, loops: list[ctypes.CDLL], bindings: Any) -> None:
    ways: list[Any] = [lambda loop=loop: c_round(loop, case, scene) * 1e9 for loop in loops]
    direct, cubind = medians(ways, ROUNDS)
    python = "-"
    if bindings:
        ways = [lambda: python_round(bindings, case, scene) * 1e9]
        python = f"{medians(ways, PYTHON_ROUNDS)[0]:.0f}"
    met = cubind <= max(1.05 * direct, direct + 0.5)
    row(
        case.title, f"{direct:.2f}", f"{cubind:.2f}", f"{cubind / direct:.3f}", verdict(met), python
    )


def python_bindings() -> Any:
    try:
        from cuda.bindings import driver
    except ImportError:
        print("NVIDIA's Python bindings are left out: pip install cuda-bindings")
        return None
    return driver


def compare_calls(folder: Path) -> None:
    cubind = ctypes.CDLL(str(folder / "calls-cubind"))
    cubind.open_scene.restype = ctypes.POINTER(Scene)
    if not (opened := cubind.open_scene()):
        print("The calls are left out: they need a GPU.")
        return
    loops = [ctypes.CDLL(str(folder / "calls-direct")), cubind]
    bindings = python_bindings()
    row("ns a call", "direct", "libcubind", "ratio", "target", "Python")
    for case in CASES:
        if case.kernel and cubind.choose_kernel(opened, *case.kernel) != 0:
            sys.exit(f"{case.title}: no kernel")
        compare(case, opened.contents, loops, bindings)


def compare_first_call(folder: Path, module: str) -> None:
    # With these set, libcubind would look under them before it asked the system loader.
    roots = ("CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV")
    environment = {name: value for name, value in os.environ.items() if name not in roots}

    def first_call(way: str) -> float:
        command = [str(folder / "first-call"), module, way]
        return float(subprocess.check_output(command, env=environment)) * 1e3

    try:
        bare, cubind = sample(
            [lambda: first_call("dlopen"), lambda: first_call("cubind")], PROCESSES
        )
    except subprocess.CalledProcessError:
        row(module, " the system loader finds no usable library")
        return
    # The host's load drifts by more than the difference, but hardly between the two of a round.
    more = statistics.median(ours - theirs for theirs, ours in zip(bare, cubind, strict=True))
    times = (f"{statistics.median(values):.3f}" for values in (bare, cubind))
    row(module, *times, f"{more:+.3f}", verdict(more <= 0.3))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1]).resolve()
    row("ms for the first call", "dlopen", "libcubind", "more", "target")
    for module in ("driver", "runtime", "nvrtc"):
        compare_first_call(folder, module)
    print()
    compare_calls(folder)


if __name__ == "__main__":
    main()
