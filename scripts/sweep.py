"""Sweeps processes x back ends x precisions x page sizes x concurrent jobs, and compares two machines' sweeps."""

import argparse
import csv
import itertools
import json
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from figures import print_table, probe, probe_at_once, pyplot


class Point(NamedTuple):
    process: str
    backend: str
    precision: str
    page: int
    jobs: int


def free_bytes() -> int:
    entries = dict(line.split(":") for line in Path("/proc/meminfo").read_text().splitlines())
    return 1024 * int(entries["MemAvailable"].split()[0])


def fits(entries: Any, point: Point, machine: Any) -> bool:
    """The probe holds a few copies of each page, and a job on a GPU holds a CUDA context there."""
    job_bytes, context_bytes, copies = 200 << 20, 600 << 20, 4
    if (
        point.jobs * (job_bytes + copies * point.page * max(entry["bytes_per_event"] for entry in entries))
        > free_bytes()
    ):
        return False
    return point.backend != "cuda" or bool(
        point.jobs * context_bytes <= sum(gpu["memory_bytes"] for gpu in machine["gpus"])
    )


def folders_of(options: argparse.Namespace) -> Iterator[Path]:
    for directory in options.directories:
        if options.build:
            environment = os.environ | {"MADBRIDGE_PRECISION": "float" if "float" in options.precisions else "double"}
            subprocess.run(
                [options.madbridge, "bench", "--seconds", "0.01", "--", directory],
                env=environment,
                stdout=subprocess.DEVNULL,
                check=True,
            )
        probes = sorted(directory.glob("SubProcesses/P*/madbridge_probe"))
        if not probes:
            sys.exit(f"{directory} has no madbridge_probe; run madbridge bench on it first")
        yield from (file.parent for file in probes)


def measure(folder: Path, options: argparse.Namespace, machine: Any) -> Iterator[tuple[Point, float]]:
    """The rate is that of all jobs together."""
    entries = probe(folder, 0.01, backend="scalar", page=32)
    backends = options.backends or ["cpu", *(["cuda"] if machine["gpus"] else [])]
    for choices in itertools.product(backends, options.precisions, options.pages, options.jobs) if entries else ():
        point = Point(folder.name, *choices)
        if not fits(entries, point, machine):
            print(f"Skipped for lack of memory: {point}", file=sys.stderr)
            continue
        for _ in range(options.repeats):
            jobs = probe_at_once(
                point.jobs, folder, options.seconds, backend=point.backend, precision=point.precision, page=point.page
            )
            for same in zip(*jobs):
                yield (
                    point._replace(process=same[0]["process"]),
                    sum(entry["backends"][0]["events_per_second"] for entry in same),
                )


def read_rates(folder: Path) -> dict[Point, list[float]]:
    rates = defaultdict(list)
    with (folder / "sweep.csv").open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            rates[Point(row["process"], row["backend"], row["precision"], int(row["page"]), int(row["jobs"]))].append(
                float(row["events_per_second"])
            )
    return rates


def plot(rates: dict[Point, list[float]], folder: Path) -> None:
    plots = pyplot()
    for number, process in enumerate(dict.fromkeys(point.process for point in rates), 1):
        figure, axes = plots.subplots()
        curves = defaultdict(list)
        for point in sorted(point for point in rates if point.process == process):
            curves[f"{point.backend}, {point.precision}, jobs: {point.jobs}"].append(
                (point.page, statistics.median(rates[point]))
            )
        for label, points in curves.items():
            axes.loglog(*zip(*points), marker="o", label=label)
        axes.set(title=process, xlabel="events in a page", ylabel="events/s")
        axes.legend()
        figure.savefig(folder / f"process{number}.png")
        plots.close(figure)


def summarise(options: argparse.Namespace) -> None:
    rates = read_rates(options.out)
    print_table(
        [*Point._fields, "events/s, median", "least", "most"],
        ([*point, statistics.median(values), min(values), max(values)] for point, values in rates.items()),
    )
    plot(rates, options.out)


def sweep(options: argparse.Namespace) -> None:
    machine = json.loads(
        subprocess.run(
            [options.madbridge, "devices", "--calibrate", "--json"], stdout=subprocess.PIPE, check=True
        ).stdout
    )
    options.out.mkdir(parents=True, exist_ok=True)
    with (options.out / "sweep.csv").open("x", newline="", buffering=1) as file:
        (options.out / "machine.json").write_text(json.dumps(machine, indent=2))
        table = csv.writer(file)
        table.writerow([*Point._fields, "events_per_second"])
        for folder in folders_of(options):
            for point, rate in measure(folder, options, machine):
                table.writerow([*point, rate])
    summarise(options)


def compare(options: argparse.Namespace) -> None:
    first, second = (
        {point: statistics.median(values) for point, values in read_rates(folder).items()} for folder in options.sweeps
    )
    if not first.keys() & second.keys():
        sys.exit("The two sweeps have no point in common")
    print_table(
        [*Point._fields, *map(str, options.sweeps), "second / first"],
        ([*point, rate, second[point], second[point] / rate] for point, rate in first.items() if point in second),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, dest="command")
    running = commands.add_parser(
        "run", help="calibrate, measure and summarise", formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    running.set_defaults(action=sweep)
    running.add_argument("out", type=Path, help="a new folder for the results")
    running.add_argument("directories", type=Path, nargs="+", help="attached directories")
    running.add_argument("--backends", nargs="+", help="if none are given: cpu, and cuda if there is a GPU")
    running.add_argument("--precisions", nargs="+", default=["double", "float"], help="for the kernels")
    running.add_argument("--pages", type=int, nargs="+", default=[128, 1024, 16384], help="events in a page")
    running.add_argument(
        "--jobs", type=int, nargs="+", default=[1, len(os.sched_getaffinity(0))], help="that run at once"
    )
    running.add_argument("--repeats", type=int, default=3, help="of each measurement")
    running.add_argument("--seconds", type=float, default=0.5, help="for each measurement")
    running.add_argument("--no-build", dest="build", action="store_false", help="use the probes that are there")
    running.add_argument(
        "--madbridge", default=Path(__file__).resolve().parents[1] / "build/bin/madbridge", help="the command"
    )
    summarising = commands.add_parser("summarise", help="print the table and draw the plots again")
    summarising.set_defaults(action=summarise)
    summarising.add_argument("out", type=Path)
    comparing = commands.add_parser("compare", help="set two sweeps side by side")
    comparing.set_defaults(action=compare)
    comparing.add_argument("sweeps", type=Path, nargs=2)
    options = parser.parse_args()
    try:
        options.action(options)
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
