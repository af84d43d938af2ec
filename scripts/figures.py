"""What the benchmarks and the sweep share: running a built probe, tables and plots."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

JOB_INPUT = "1000 1 1\n0.1\n2\n1\n0\n1\n"


def probe(folder: Path, seconds: float, **settings: object) -> Any:
    """What `madbridge bench` measures in one P folder, with no build, so that several can run at once."""
    with tempfile.NamedTemporaryFile("r") as output:
        task = {"probe_task": "bench", "probe_amount": seconds, "probe_output": output.name} | settings
        environment = os.environ | {f"MADBRIDGE_{name.upper()}": str(value) for name, value in task.items()}
        result = subprocess.run(
            ["./madbridge_probe"],
            cwd=folder,
            env=environment,
            input=JOB_INPUT,
            text=True,
            capture_output=True,
            check=False,
        )
        if result.returncode != 0:
            raise RuntimeError(result.stderr.strip())
        return [entry for entry in json.load(output) if entry["kernels"]]


def probe_at_once(jobs: int, folder: Path, seconds: float, **settings: object) -> list[Any]:
    with tempfile.NamedTemporaryFile() as meeting, ThreadPoolExecutor(jobs) as pool:
        settings |= {"probe_meeting": meeting.name, "probe_jobs": jobs}
        return list(pool.map(lambda _: probe(folder, seconds, **settings), range(jobs)))


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, and row by row, since each may take minutes."""

    def show(cells: Sequence[object]) -> None:
        print(
            "|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True
        )

    print()
    show(heading)
    show(["---"] * len(heading))
    for row in rows:
        show(row)


def pyplot() -> Any:
    try:
        importlib.import_module("matplotlib").use("Agg")
    except ImportError:
        sys.exit("The plots need matplotlib: pip install matplotlib, or apt install python3-matplotlib")
    return importlib.import_module("matplotlib.pyplot")
