"""Failures are grouped by cause: one fault is one finding, and two are two."""

import json

from harness import SOURCE, RunnerTest

RELEASED = SOURCE / "tests/runner/released"
APIS = ("driver", "runtime")


def refused(call, got="CUDA_ERROR_OUT_OF_MEMORY (2)", wanted="success", line=7):
    return {"reason": f"fixtures/a.c:{line}: {call}(&x, 1) returned {got}, wanted {wanted}"}


def wrong_bytes(called="", auxiliary="", place="suites/a.c:7"):
    reason = f"{place}: words: byte 3 is 0x01, wanted 0x02"
    return {"reason": reason, "called": called, "auxiliary": auxiliary}


def stuck(inside, frame, **more):
    stack = ["libc.so.6+0x10", frame, "cubind-cts+0x20"]
    threads = [{"name": "main thread", "inside": inside, "stack": stack, "calls": []}]
    return {"reason": "no result after 30 s", "threads": threads, **more}


def many(stem, count, evidence, status="fail"):
    return [(f"{stem}.n{i}", status, evidence) for i in range(count)]


class FindingsTest(RunnerTest):
    def compare(self, old, new):
        return json.loads(self.cts("diff", old, new, "--format", "json", code=1))["findings"]

    def findings(self, results, **passed):
        """Keyword arguments say how many passing tests called each function."""
        self.write_run("old", [(test, "pass") for test, *_ in results])
        self.write_run("new", results, events=[{"event": "callers", "passed": passed}])
        found = self.compare("old", "new")
        failed = [test for test, status, *_ in results if status != "pass"]
        self.assertCountEqual([test for finding in found for test in finding["tests"]], failed)
        return found

    def causes(self, results, **passed):
        return [(f.get("function"), len(f["tests"])) for f in self.findings(results, **passed)]

    def run_samples(self, *arguments, **variables):
        self.cts("run", "good.plain.passes", "--out", "old")
        self.cts("run", *arguments, "--out", "new", code=1, **variables)
        return self.compare("old", "new")


class Grouping(FindingsTest):
    def test_the_released_comparison(self):
        found = self.compare(RELEASED / "driver-580.jsonl", RELEASED / "driver-595.jsonl")
        self.assertEqual(
            [(f["kind"], f.get("function"), len(f["tests"])) for f in found],
            [
                ("hang", None, 5),
                ("wrong status", None, 6),
                ("wrong status", "cuEventElapsedTime", 1),
                ("wrong status", "cuStreamQuery", 1),
                ("accepted what must be refused", "cuLaunchHostFunc", 2),
            ],
        )

    def test_a_function_and_its_runtime_twin_are_one_cause(self):
        results = many("driver.alloc", 3, refused("cuMemAlloc_v2"))
        results += many("runtime.array", 2, refused("cudaMalloc", line=9))
        results += many("mempool.event", 2, refused("cudaEventRecord"))
        results += many("runtime.graph", 1, refused("cuEventRecord"))
        results += many("runtime.device", 1, refused("cudaChooseDevice"))
        self.assertEqual(
            self.causes(results),
            [("cuMemAlloc", 5), ("cudaEventRecord", 3), ("cudaChooseDevice", 1)],
        )

    def test_a_runtime_function_over_two_faults_follows_its_twin_tests(self):
        results = many("driver.up", 3, refused("cuMemcpyHtoD"))
        results += many("driver.down", 2, refused("cuMemcpyDtoH"))
        results += many("runtime.up", 3, refused("cudaMemcpy"))
        results += many("runtime.down", 2, refused("cudaMemcpy"))
        self.assertEqual(self.causes(results), [("cuMemcpyHtoD", 6), ("cuMemcpyDtoH", 4)])

    def test_a_quiet_fault_in_a_fixture_is_one_cause_and_hides_no_other(self):
        fixture, passed = "cuMemAlloc cuMemcpyDtoH", {"cuMemAlloc": 4000, "cuMemcpyDtoH": 30}
        results = many("driver.event", 9, {**wrong_bytes("", fixture), **refused("cuEventQuery")})
        for i in range(50):
            results += many(f"{APIS[i % 2]}.t{i}", 10, wrong_bytes(f"cuDo{i}", fixture))
            passed[f"cuDo{i}"] = i % 4
        self.assertEqual(
            self.causes(results, **passed), [("cuMemcpyDtoH", 500), ("cuEventQuery", 9)]
        )

    def test_faults_that_share_sound_calls_stay_apart(self):
        results, passed = [], {"cuMemAlloc": 4000, "cuArrayCreate": 260}
        for name in ("cuMemcpyAtoH", "cuMemcpyHtoA"):
            results += many(f"driver.{name}", 20, wrong_bytes(f"{name} cuArrayCreate cuMemAlloc"))
            passed[name] = 80
        self.assertEqual(
            self.causes(results, **passed), [("cuMemcpyAtoH", 20), ("cuMemcpyHtoA", 20)]
        )

    def test_a_crash_or_hang_does_not_take_the_wrong_results_beside_it(self):
        wrong = wrong_bytes("cuLaunchKernel cuModuleLoadDataEx")
        for status in ("crash", "timeout"):
            results = many("ptx.random.wrong", 8, wrong) + many("ptx.random.right", 5, {}, "pass")
            results += many("ptx.random.ends", 1, stuck("cuModuleLoadDataEx", "jit+0x1"), status)
            self.assertEqual(
                self.causes(results, cuLaunchKernel=5, cuModuleLoadDataEx=5),
                [("cuModuleLoadDataEx", 1), (None, 8)],
            )

    def test_a_function_that_crashes_may_still_explain_many_topics(self):
        results = many("driver.ends", 1, stuck("cuMemcpyDtoH", "libcuda+0x1"), "crash")
        for i in range(6):
            results += many(f"driver.t{i}", 4, wrong_bytes(f"cuDo{i}", "cuMemcpyDtoH"))
        self.assertEqual(self.causes(results, cuMemcpyDtoH=2), [("cuMemcpyDtoH", 25)])

    def test_a_rare_call_does_not_split_a_cause(self):
        results = many("driver.a", 16, wrong_bytes("cuMemcpy3D"))
        results += many("driver.b", 6, wrong_bytes("cuMemcpy3D cuRare"))
        self.assertEqual(self.causes(results, cuMemcpy3D=600), [("cuMemcpy3D", 22)])

    def test_a_call_that_does_nothing_explains_what_later_calls_return(self):
        early = refused("cuEventQuery", "CUDA_SUCCESS (0)", "CUDA_ERROR_NOT_READY (600)")
        results = many("driver.a", 8, {**early, "called": "cuEventQuery cuEventRecord"})
        results += many("driver.b", 8, wrong_bytes("cuMemsetD8 cuEventRecord"))
        results += many("runtime.c", 8, wrong_bytes("cudaMemset cudaEventRecord"))
        passed = {"cudaEventRecord": 4, "cuEventQuery": 20, "cuMemsetD8": 300}
        self.assertEqual(self.causes(results, **passed), [("cuEventRecord", 24)])

    def test_ptx_is_grouped_by_instruction(self):
        ran = wrong_bytes("cuLaunchKernel cuModuleLoadDataEx")
        refusal = refused("cuModuleLoadDataEx", "CUDA_ERROR_INVALID_PTX (218)")
        results = many("ptx.add", 30, ran) + many("ptx.add.f16", 1, refusal)
        results += many("ptx.mma", 20, ran) + many("ptx.add.sound", 9, {}, "pass")
        found = self.findings(results, cuLaunchKernel=5000, cuModuleLoadDataEx=900)
        self.assertEqual(
            [(f["title"].split(":")[0], len(f["tests"])) for f in found],
            [("In ptx.add", 31), ("In ptx.mma", 20)],
        )

    def test_victims_join_their_culprit_and_their_like(self):
        traced = stuck("cuCtxGetFlags", "libcuda+0x1", caused_by=["driver.capture.n1"])
        results = many("driver.capture", 2, refused("cuStreamAddCallback"))
        results += many("driver.traced", 1, traced, "timeout")
        results += many("runtime.same_call", 1, stuck("cuCtxGetFlags", "libcuda+0x2"), "timeout")
        results += many("runtime.same_stack", 1, stuck("cudaSetDevice", "libcuda+0x1"), "timeout")
        results += many("runtime.same_lock", 1, stuck("cuInit", "libcuda+0x3"), "flake")
        results += many("driver.other", 2, stuck("cuMemFree", "libcuda+0x4"), "timeout")
        first, second = self.findings(results)
        self.assertEqual(
            (first["title"], len(first["tests"]), second["title"]),
            (
                "After cuStreamAddCallback, later tests hang in cuCtxGetFlags",
                6,
                "cuMemFree never returns",
            ),
        )
        self.assertEqual(first["example"]["threads"], traced["threads"])
        self.assertEqual(first["culprit"]["test"], "driver.capture.n1")

    def test_a_new_departure_is_titled_and_ranked_by_its_words(self):
        words = "a refused cuStreamAddCallback must spoil the capture; the next call never returns"
        results = many("driver.a", 2, {"reason": words, "departure": "lock"}, "xfail")
        results += many("driver.b", 9, wrong_bytes())
        results += many("driver.c", 1, {"departure": "rows", "corrupts_data": True}, "xfail")
        self.assertEqual(
            [(f["kind"], f["title"], f.get("function")) for f in self.findings(results)][::2],
            [("hang", words, "cuStreamAddCallback"), ("wrong data", "why xfail", None)],
        )

    def test_the_worst_comes_first_and_what_is_only_observed_last(self):
        results = many("a.a", 9, {**wrong_bytes(place="b.c:1"), "observed": True})
        results += many("a.b", 8, refused("cuA", "CUDA_SUCCESS (0)", "an error from the library"))
        results += many("a.c", 7, refused("cuB"))
        results += many("a.d", 3, wrong_bytes())
        results += many("a.e", 2, {}, "timeout") + many("a.f", 1, {}, "crash")
        self.assertEqual([f["tests"][0][2] for f in self.findings(results)], list("fedcba"))

    def test_a_released_journal_learns_what_is_observed_from_this_program(self):
        (finding,) = self.findings([("trait.level.observed", "fail")])
        self.assertTrue(finding["observed"])


class Fixtures(FindingsTest):
    """What the fixtures and the worker write is what the findings read."""

    def test_each_kind_of_assertion(self):
        self.assertEqual(
            [(f["kind"], f["function"], f["observed"]) for f in self.run_samples("cause.kind")],
            [
                ("wrong data", "cuCtxSetLimit", False),
                ("wrong status", "cuDeviceGetAttribute", False),
                ("accepted what must be refused", "cuDeviceGet", True),
            ],
        )

    def test_the_words_of_fixtures_that_need_a_gpu(self):
        for fixture, words, kind in [
            ("memory/footprint.c", "free device memory did not change", "leak"),
            ("cuda/gate.c", "a call blocked that should not have", "hang"),
            ("cuda/gate.c", " is still busy after ", "hang"),
        ]:
            self.assertIn(words, (SOURCE / "fixtures" / fixture).read_text())
            (finding,) = self.findings([("a.b", "fail", {"reason": f"a.c:1: it{words}"})])
            self.assertEqual(finding["kind"], kind)

    def test_a_faulty_function_in_a_fixture_is_found_in_merged_shards_too(self):
        (finding,) = self.run_samples("cause.fixture", FAKE_WARP_SIZE=64)
        self.assertEqual(finding["title"], "Wrong data after cuDeviceGetAttribute")
        for shard in "12":
            flags = ["--shard", f"{shard}/2", "--out", shard]
            self.cts("run", "cause.fixture", *flags, code=1, FAKE_WARP_SIZE=64)
        self.cts("merge", "--out", "merged", 1, 2, code=1)
        self.assertEqual([f["tests"] for f in self.compare("old", "merged")], [finding["tests"]])

    def test_a_delayed_fault(self):
        flags = ["delayed.fault", "--jobs", 1]
        (finding,) = self.run_samples(*flags, FAKE_SPOILT="crash", SAMPLE_LOUD=1, SAMPLE_COUNT=2)
        self.assertEqual(
            finding["title"], "After cuCtxSetLimit, later tests crash in cuCtxGetLimit"
        )
        report = self.cts("report", "new", "--finding", 1, code=1)
        for words in ("inside cuCtxGetLimit", "stack, innermost", finding["example"]["command"]):
            self.assertIn(words, report)
