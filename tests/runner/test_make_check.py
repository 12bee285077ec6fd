"""How `make check` runs the modules' suites."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "runner" / "run-suite.sh"


class RunSuite(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_at_once(self, program, modules):
        (self.folder / "program").write_text(program)
        environment = {**os.environ, "EMULATOR": "sh"}
        processes = [
            subprocess.Popen(
                ["sh", SCRIPT, "program", f"./{module}.suite"], cwd=self.folder, env=environment
            )
            for module in modules
        ]
        return [process.wait(timeout=60) for process in processes]

    @unittest.skipUnless(shutil.which("flock"), "needs flock")
    def test_modules_take_turns(self):
        self.run_at_once('echo "$2" >>order; sleep 0.2; echo "$2" >>order', "abc")
        order = (self.folder / "order").read_text().split()
        self.assertCountEqual(order[0::2], ["a.*", "b.*", "c.*"])
        self.assertEqual(order[1::2], order[0::2])

    def test_only_the_runners_own_trouble_is_an_error(self):
        statuses = self.run_at_once('exit "${2%.*}"', ["0", "1", "77", "2", "99"])
        self.assertEqual(statuses, [0, 0, 0, 2, 99])
