"""The mutation program's verdicts on tests/mutation/sample.c, and the report made from them."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(os.environ["abs_srcdir"])
BUILD = Path(os.environ["abs_builddir"])


def run(*command):
    variables = {**os.environ, "CUBIND_DRIVER_LIBRARY": str(BUILD / "tests/fakes/driver")}
    words = [*map(str, command)]
    return subprocess.run(words, capture_output=True, text=True, check=False, env=variables)


def mutate(*arguments):
    return run(BUILD / "tests/mutation/sample", *arguments)


def report(*arguments):
    return run(sys.executable, SOURCE / "scripts/mutation_report.py", *arguments)


def read(record):
    rows = map(json.loads, record.read_text().splitlines())
    return {(row["function"], row["target"], row["mutation"]): row for row in rows}


class Campaign(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.temporary = tempfile.TemporaryDirectory()
        cls.folder = Path(cls.temporary.name)
        cls.record = cls.folder / "record.jsonl"
        cls.result = mutate("--out", cls.record, "--jobs", "1")
        cls.rows = read(cls.record)

    @classmethod
    def tearDownClass(cls):
        cls.temporary.cleanup()

    def fate(self, function, target="", kind="nothing"):
        return self.rows[function, target, kind]["fate"]

    def test_checked_effect_verifies(self):
        self.assertEqual(self.result.returncode, 0, self.result.stderr)
        self.assertEqual(
            self.rows["nvrtcVersion", "", "nothing"]["caught_by"], "nvrtc.sample.strong"
        )

    def test_success_refusals_and_broken_tests_do_not_verify(self):
        self.assertEqual(self.fate("nvrtcGetNumSupportedArchs"), "survived")
        self.assertEqual(self.fate("nvrtcGetPTXSize"), "unexercised")
        self.assertIn("nvrtc.sample.broken fails with no mutant", self.result.stderr)

    def test_outputs_are_changed(self):
        self.assertEqual(self.fate("cudaRuntimeGetVersion"), "caught")
        self.assertEqual(
            self.fate("cudaRuntimeGetVersion", "runtimeVersion[0]", "output"), "survived"
        )

    def test_only_an_exact_error_catches_a_wrong_one(self):
        self.assertEqual(self.fate("cudaRuntimeGetVersion", kind="error"), "caught")
        self.assertEqual(self.fate("cudaDriverGetVersion", kind="error"), "survived")

    def test_teardown_is_not_mutated(self):
        self.assertEqual(self.fate("nvrtcDestroyProgram"), "unexercised")

    def test_arguments_are_changed_in_children(self):
        self.assertEqual(self.fate("nvrtcCreateProgram", "numHeaders", "size"), "caught")
        self.assertEqual(self.fate("nvrtcCompileProgram", "numOptions", "size"), "survived")

    def test_failure_in_a_spoiled_worker_does_not_verify(self):
        self.assertEqual(self.fate("nvrtcGetSupportedArchs"), "survived")

    def test_a_crash_verifies_only_if_the_case_is_sound_without_the_mutant(self):
        self.assertEqual(self.fate("nvrtcGetErrorString"), "caught")
        self.assertEqual(self.fate("nvJitLinkVersion"), "survived")

    def test_a_mutant_that_spoils_a_new_worker_is_caught(self):
        self.assertEqual(self.fate("nvFatbinVersion"), "caught")

    def test_no_nvml_setting_is_a_mutant(self):
        forbidden = re.compile(r"nvml\w*?(Device|System|Unit|Vgpu\w*)(Set|Clear|Reset|Create)")
        fates = {row["fate"] for (name, *_), row in self.rows.items() if forbidden.match(name)}
        self.assertLessEqual(fates, {"excluded"})

    def catcher(self, function, target, kind):
        return self.rows[function, target, kind].get("caught_by")

    def test_triggers(self):
        for target, kind in [("", "nth"), ("N", "band"), ("dstDevice", "alignment")]:
            self.assertEqual(self.catcher("cuMemsetD8", target, kind), "sequence.sample.fills")
        for kind in ("thread", "overlap"):
            self.assertEqual(self.catcher("cuLaunchHostFunc", "", kind), "sequence.sample.overlap")
            self.assertEqual(self.fate("cuMemsetD8", kind=kind), "unexercised")
        self.assertEqual(self.fate("cuMemsetD8", kind="leak"), "survived")

    def test_a_trigger_that_does_not_fire_again_takes_no_effect(self):
        row = self.rows["cuLaunchHostFunc", "", "repeat"]
        self.assertEqual((row["fate"], row["tried"]), ("unexercised", 1))

    def test_written_tests_are_tried_before_sequences(self):
        self.assertEqual(self.catcher("cuMemsetD8", "", "repeat"), "driver.sample.repeated_fill")
        self.assertIn(
            "| repeat | 2 | 1 of 1 (100.0%) | 1 of 1 (100.0%) |\n"
            "| band | 1 | 1 of 1 (100.0%) | 0 of 1 (0.0%) |\n",
            report(self.record).stdout,
        )

    def test_only_modelled_functions_have_triggers(self):
        self.assertNotIn(("cudaRuntimeGetVersion", "", "nth"), self.rows)

    def test_the_seed_draws_the_trigger(self):
        """The fake driver knows no address, so all memory is pageable."""
        fates = {}
        for seed in (1, 13):
            record = self.folder / "seeded.jsonl"
            mutate("--out", record, "--seed", seed, "--kind", "memory", "--cases", "sequence")
            row = read(record)["cuMemsetD8", "dstDevice", "memory"]
            fates[row["trigger"] == "pageable"] = row["fate"]
        self.assertEqual(fates, {True: "caught", False: "unexercised"})

    def test_sample(self):
        record = self.folder / "sample.jsonl"
        mutate("--out", record, "--sample", 10, "--survey", "--cases", "sequence")
        self.assertLess(read(record).keys(), self.rows.keys())
        self.assertAlmostEqual(len(read(record)) / len(self.rows), 0.1, delta=0.02)

    def test_a_sample_of_one_kind(self):
        record = self.folder / "kinds.jsonl"
        kinds = ["--kind", "nothing", "--kind", "error:50"]
        mutate("--out", record, *kinds, "--survey", "--cases", "sequence")
        some, every = ([kind for _, _, kind in rows] for rows in (read(record), self.rows))
        self.assertEqual(some.count("nothing"), every.count("nothing"))
        self.assertAlmostEqual(some.count("error") / every.count("error"), 0.5, delta=0.1)

    def test_only_survivors(self):
        second = self.folder / "second.jsonl"
        mutate("--out", second, "--hints", self.record, "--only-survivors", "nvrtc*")
        self.assertNotIn(("nvrtcVersion", "", "nothing"), read(second))
        self.assertEqual(
            read(second)["nvrtcGetNumSupportedArchs", "", "nothing"]["fate"], "survived"
        )

    def test_bad_usage(self):
        (self.folder / "bad").write_text("\n{}\n")
        for arguments, message in [
            (["--jobs", "0"], "--jobs takes a number"),
            (["--kind", "colour"], "'colour'"),
            (["cuNothing*"], "no mutant is selected"),
            (["--hints", self.folder / "bad"], "bad:2:"),
        ]:
            result = mutate("--out", self.folder / "unused", *arguments)
            self.assertEqual(result.returncode, 2)
            self.assertIn(message, result.stderr)

    def test_report_lists_survivors(self):
        text = report(self.record).stdout
        self.assertRegex(text, r"\| nvrtc \| \d+ \| 6 \| 3 \| 1 of 2 \(50.0%\)")
        self.assertIn("- nvrtcCompileProgram(numOptions)\n", text)

    def coverage(self, record):
        report(record, "--api-coverage", self.folder / "coverage.json")
        return json.loads((self.folder / "coverage.json").read_text())["libraries"]["nvrtc"]

    def test_api_coverage(self):
        nvrtc = self.coverage(self.record)
        self.assertEqual((nvrtc["called"], nvrtc["verified"]), (6, 3))
        self.assertIn("nvrtcGetSupportedArchs", nvrtc["not_verified"])
        self.assertEqual(len(nvrtc["not_called"]), nvrtc["bound"] - 6)

    def test_a_survey_claims_no_verification(self):
        mutate("--out", self.folder / "survey.jsonl", "--survey")
        nvrtc = self.coverage(self.folder / "survey.jsonl")
        self.assertEqual(nvrtc["called"], 6)
        self.assertNotIn("verified", nvrtc)

    def test_report_checks_the_list(self):
        excuses = self.folder / "list.txt"
        excuses.write_text("# why\nnvrtcVersion: stale\ncuInit\ncuA: one\ncuA: two\n")
        result = report(self.record, "--unverified", excuses)
        self.assertEqual(result.returncode, 1)
        for problem in (":2: nvrtcVersion is listed", ":3: a line is", ":5: cuA is already"):
            self.assertIn(problem, result.stderr)

    def test_report_names_what_is_neither_verified_nor_listed(self):
        excuses = self.folder / "patterns.txt"
        excuses.write_text("nvrtcGet*: why\n")
        result = report(self.record, "--unverified", excuses)
        self.assertEqual(result.returncode, 1)
        self.assertIn("nvrtcCompileProgram is neither verified nor listed", result.stderr)
        for accounted_for in ("nvrtcVersion", "nvrtcGetPTX", "nvmlInit"):
            self.assertNotIn(accounted_for, result.stderr)

    def test_report_lets_another_machine_meet_a_need(self):
        excuses = self.folder / "needs.txt"
        excuses.write_text("nv*: needs a fan\ncu*: needs a fan\n")
        self.assertEqual(report(self.record, "--unverified", excuses).stderr, "")

    def test_a_campaign_that_runs_out_of_time_counts_only_what_it_began(self):
        record = self.folder / "cut.jsonl"
        result = mutate("--out", record, "--limit", 0.001, "--kind", "nothing", "nvrtcVersion")
        self.assertIn("the time is up", result.stderr)
        self.assertIn("did not reach 1 of the mutants", report(record).stdout)

    def test_the_projects_lists_are_well_formed(self):
        result = report("--unverified", SOURCE / "mutation/unverified.txt")
        self.assertEqual(result.returncode, 0, result.stderr)
