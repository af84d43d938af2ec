"""scripts/sweep.py on a small process."""

import csv
import importlib.util
import sys
import unittest

from directories import run
from generation import MADBRIDGE, ROOT
from support.jobs import MadEventTest


@unittest.skipUnless(importlib.util.find_spec("matplotlib"), "needs matplotlib")
class Sweep(MadEventTest):
    def sweep(self, *arguments, **options):
        return run(
            [sys.executable, ROOT / "scripts" / "sweep.py", *arguments], XDG_CONFIG_HOME=self.scratch(), **options
        )

    def test_it_measures_what_fits_and_compares(self):
        directory = self.built_copy_of("gg_tt")
        directory.attach("--cuda", "no")
        out = self.scratch() / "out"
        options = [
            "--backends",
            "scalar",
            "--precisions",
            "double",
            "--pages",
            32,
            64,
            "--jobs",
            2,
            10**6,
            "--repeats",
            2,
        ]
        command = ["run", out, directory.path, *options, "--seconds", 0.02, "--madbridge", MADBRIDGE]
        self.assertEqual(self.sweep(*command).stderr.count("Skipped for lack of memory"), 2)
        with (out / "sweep.csv").open() as file:
            self.assertEqual([row["page"] for row in csv.DictReader(file)], ["32", "32", "64", "64"])
        self.assertTrue((out / "process1.png").exists())
        self.assertRegex(self.sweep("compare", out, out).stdout, r"g g > t t~ \| scalar \| double \| 64 \| 2 .* 1 \|")
        self.assertIn("exists", self.sweep(*command, check=False).stderr)
