"""A launch through MadEvent's own cluster support."""

import json
import math
import re
import sys

from directories import madbridge, run
from support.jobs import MadEventTest
from support.slurm import slurm


class SlurmLaunch(MadEventTest):
    needs_cluster = True

    def test_the_jobs_use_the_bridge_and_give_stocks_cross_section(self):
        expected, expected_error = self.copy_of("pp_tt", nevents=500, use_syst=False).launch()
        directory = self.copy_of("pp_tt", nevents=500, use_syst=False, iseed=77)
        directory.attach("--page", 64)
        with (directory.path / "Cards" / "me5_configuration.txt").open("a") as settings:
            settings.write("run_mode = 1\ncluster_type = slurm\ncluster_queue = local\ncluster_status_update = 2 2\n")
        with slurm() as environment:
            log = run(
                [sys.executable, "bin/generate_events", "run", "-f", "--cluster"], directory.path, **environment
            ).stdout
            states = run(["squeue", "-h", "-t", "all", "-o", "%T"], **environment).stdout.split()
        self.assertEqual(set(states), {"COMPLETED"})
        found, error = map(float, re.findall(r"Cross-section : +(\S+) \+- (\S+)", log)[-1])
        self.assertLess(abs(found - expected), 4 * math.hypot(error, expected_error))
        summary = json.loads(madbridge("report", directory.path, "--json").stdout)
        self.assertGreaterEqual(summary["jobs"], len(states))
        self.assertGreater(summary["bridge_events"], 20 * summary["fortran_events"])
        self.assertIn("in pages of 64", next(directory.path.glob("SubProcesses/P*/G*/run1_app.log")).read_text())
