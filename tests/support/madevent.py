"""Real MadEvent directories and jobs for the tests."""

import csv
import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

from madgraph import BUILD, MADBRIDGE, ROOT, generate, set_run_card

with (ROOT / "tests" / "cases.tsv").open() as table:
    CASES = {row["name"]: row for row in csv.DictReader(table, delimiter="\t", restval="")}

CLEAN_ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("MADBRIDGE_", "MAKEFLAGS", "MFLAGS"))
}


def run(command, cwd=None, *, check=True, stdin="", timeout=None, **environment):
    result = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        input=stdin,
        text=True,
        errors="replace",
        capture_output=True,
        check=False,
        timeout=timeout,
        env=CLEAN_ENVIRONMENT | {name: str(value) for name, value in environment.items()},
    )
    if check and result.returncode != 0:
        raise AssertionError(f"{command} failed in {cwd}:\n{result.stdout[-1500:]}\n{result.stderr[-2500:]}")
    return result


def madbridge(*arguments, **options):
    return run([MADBRIDGE, *arguments], **options)


def generated(name, commands=None, output_options=""):
    """MadGraph's output for a case, kept between runs. Tests must work on a copy."""
    directory = BUILD / "cases" / name
    directory.parent.mkdir(parents=True, exist_ok=True)
    with (directory.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # MadGraph writes to its own models as it reads them
        if not directory.exists():
            generate((commands or CASES[name]["commands"]).split(";"), directory, output_options)
    return directory


@dataclass
class Job:
    log: str
    events: bytes
    results: str
    grid: bytes

    def count(self, label):
        return int(re.search(rf"\[COUNTERS\] {label} +: .* for +(\d+) events", self.log)[1])

    @property
    def files(self):
        return {"events": self.events, "results": self.results, "grid": self.grid}


class Directory:
    def __init__(self, source, destination, **run_card):
        self.path = Path(shutil.copytree(source, destination, symlinks=True))
        self.folders = [
            self.path / "SubProcesses" / name
            for name in (self.path / "SubProcesses" / "subproc.mg").read_text().split()
        ]
        set_run_card(self.path, **run_card)
        self.environment = {}

    def edit(self, name, old, new, count=1):
        (file,) = self.path.glob(name)
        text = file.read_text()
        assert old in text, f"{name} lacks {old}"
        file.write_text(text.replace(old, new, count))

    def attach(self, *options):
        return madbridge("attach", self.path, *options).stdout

    def check(self, *options, **environment):
        return json.loads(madbridge("check", self.path, "--json", *options, **environment).stdout)

    def make(self, *targets, **options):
        return [run(["make", "-j2", *targets], folder, **self.environment | options) for folder in self.folders]

    def build_stock(self):
        """Builds as a launch does, and keeps each executable as madevent_stock."""
        run([sys.executable, ROOT / "SubProcesses" / "prepare.py", self.path], self.path, **self.environment)
        self.make("gensym", "madevent")
        self.channels = {}
        for folder in self.folders:
            self.channels[folder] = (
                run(["./gensym"], folder, **self.environment).stdout.strip().splitlines()[-1].split()
            )
            shutil.copy(folder / "madevent", folder / "madevent_stock")

    def build_both(self):
        self.build_stock()
        report = self.attach()
        self.make("madevent")
        return report

    def start(
        self,
        executable="madevent",
        *,
        folder=None,
        channel=None,
        points=500,
        iterations=3,
        grid=None,
        nhel=0,
        weights=1,
        check=True,
        **settings,
    ):
        """Runs one job, on a frozen grid if one is given. Settings are MADBRIDGE_* variables, in small letters."""
        folder = folder or self.folders[0]
        work = folder / "Gtest"
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        if grid is not None:
            (work / "ftn25").write_bytes(grid)
        grid_mode, channel = 2 if grid is None else 0, channel or self.channels[folder][0]
        records = f"{points} {iterations} {iterations}\n1e-9\n{grid_mode}\n{weights}\n{nhel}\n{channel}\n"
        return work, run(
            [f"../{executable}"],
            work,
            stdin=records,
            check=check,
            **self.environment,
            **{f"MADBRIDGE_{name.upper()}": value for name, value in settings.items()},
        )

    def job(self, *arguments, **options):
        work, result = self.start(*arguments, **options)
        events, grid = (
            (work / name).read_bytes() if (work / name).exists() else b"" for name in ("events.lhe", "ftn26")
        )
        return Job(result.stdout, events, re.sub(r"<cumulated_time>.*", "", (work / "results.dat").read_text()), grid)

    def launch(self, name="run", **environment):
        """Runs bin/generate_events, and returns the cross section and its error."""
        log = run(
            [sys.executable, "bin/generate_events", name, "-f", "--multicore", "--nb_core=2"], self.path, **environment
        ).stdout
        found = re.findall(r"Cross-section : +(\S+) \+- (\S+)", log)
        assert found, log[-3000:]
        return tuple(map(float, found[-1]))


class MadEventTest(unittest.TestCase):
    @classmethod
    def scratch(cls):
        """A folder that lasts as long as the class."""
        (BUILD / "scratch").mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=BUILD / "scratch"))
        if not os.environ.get("MADBRIDGE_KEEP"):
            cls.addClassCleanup(shutil.rmtree, folder)
        return folder

    @classmethod
    def copy_of(cls, name, commands=None, output_options="", **run_card):
        card = dict(setting.split("=") for setting in CASES.get(name, {}).get("run card", "").split())
        return Directory(generated(name, commands, output_options), cls.scratch() / name, **card | run_card)

    def assert_same_files(self, job, reference):
        self.assertIn(b"<event>", reference.events)
        for name, contents in job.files.items():
            self.assertTrue(contents == reference.files[name], f"the {name} differ")

    def assert_paged(self, job, events, warm_up=300):
        """A wrong test for the end of the warm-up leaves the output right and the work with the Fortran."""
        self.assertGreaterEqual(job.count("Bridge MEs"), events - warm_up)
        self.assertGreater(job.count("Bridge MEs"), 0)

    def assert_stock_events(self, directory, **options):
        """With Fortran MEs on an adapting grid, and with the kernels on a frozen one."""
        stock = directory.job("madevent_stock", **options)
        self.assert_same_files(directory.job(backend="fortran", **options), stock)
        job = directory.job(backend="cpu", grid=stock.grid, **options)
        self.assert_same_files(job, directory.job("madevent_stock", grid=stock.grid, **options))
        return job
