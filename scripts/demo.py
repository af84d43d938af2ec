"""Generates g g > t t~ g g events through the bridge, and shows a job's log and the speed-up."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from generation import BUILD, MADBRIDGE, generate, set_run_card

EVENTS = 1000


def announce(step: str) -> None:
    print(f"\n=== {step}", flush=True)


def show_one_job(folder: Path) -> None:
    work = folder / "demo_job"
    work.mkdir()
    log = subprocess.run(
        ["../madevent"],
        cwd=work,
        input="2000 3 3\n0.001\n2\n1\n0\n1\n",
        env=os.environ | {"MADBRIDGE_COMPARE": "1"},
        text=True,
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    print(*(line for line in log.splitlines() if line.startswith(" [")), sep="\n")
    shutil.rmtree(work)


def main() -> None:
    directory = BUILD / "demo"
    shutil.rmtree(directory, ignore_errors=True)
    announce("Asking MadGraph for g g > t t~ g g")
    generate(["generate g g > t t~ g g"], directory)
    set_run_card(directory, nevents=EVENTS, use_syst=False)

    announce("madbridge attach")
    subprocess.run([MADBRIDGE, "attach", directory], check=True)

    announce(f"bin/generate_events, for {EVENTS} events")
    subprocess.run(
        [sys.executable, "-u", "bin/generate_events", "demo", "-f"], cwd=directory, stdin=subprocess.DEVNULL, check=True
    )
    events = directory / "Events" / "demo" / "unweighted_events.lhe.gz"
    if not events.exists():
        sys.exit("The run wrote no events.")

    announce("One job's log, with MADBRIDGE_COMPARE=1 so that the Fortran computes every ME too")
    show_one_job(next(directory.glob("SubProcesses/P1_*")))

    announce("madbridge bench")
    subprocess.run([MADBRIDGE, "bench", directory], check=True)
    print(f"\nThe events are in {events}")


if __name__ == "__main__":
    main()
