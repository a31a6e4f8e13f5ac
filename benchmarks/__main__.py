"""Measures the collection and its peers on one API server, and prints the tables of docs/performance.md.

The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import os
import platform
import re
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from benchmarks import model, parts
from benchmarks.measuring import Bench, Cost
from benchmarks.targets import verdicts
from benchmarks.tools import peer_versions
from plugins.plugin_utils._report.markdown import markdown_table
from tests.sandbox.control_plane import SET_UP, ControlPlane
from tests.sandbox.crd_sets import real_crds_folder

PARTS = ("teams", "plan", "advice", "site", "growth", "model")


def main() -> int:
    options = _options()
    print(_machine(), end="\n\n", flush=True)
    costs: parts.Costs = {}
    if "growth" in options.parts:  # first, as its memory is the peak of this process
        measured = parts.growth(options.repeats)
        rows = [[work, f"{size:,}", f"{cost.cpu_seconds:.2f}"] for (work, size, _tool), cost in measured.items()]
        print(markdown_table(["Plan", "Workloads", "CPU s"], rows, 1), end="\n\n", flush=True)
        costs |= measured
    if set(options.parts) - {"growth", "model"}:
        with tempfile.TemporaryDirectory(prefix="kueue-bench-") as folder, ControlPlane(folder) as plane:
            for measured in _measure(Bench(plane), options):
                print(_cost_table(measured), end="\n\n", flush=True)
                costs |= measured
    judged = list(verdicts(costs))
    if judged:
        rows = [[*verdict[:-1], "met" if verdict.met else "**missed**"] for verdict in judged]
        print(markdown_table(["Work", "Measure", "Target", "Measured", "Verdict"], rows, 3), end="\n\n", flush=True)
    met = all(verdict.met for verdict in judged)
    if "model" in options.parts:
        figures = model.measure(kubeconfig=os.environ.get("KUEUE_LIVE_KUBECONFIG"), repeats=options.repeats)
        print(f"```text\n{model.report(figures)}\n```")
        met &= "live" not in figures or figures["live"]["cut"]["ratio"] >= model.TARGET_RATIO
    return 0 if met else 1


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    add("--teams", nargs="+", type=_positive, default=[10, 100, 1000], metavar="N", help="default: 10 100 1000")
    add("--queues", nargs="+", type=_positive, default=[100, 1000], metavar="N", help="of the plan; default: 100 1000")
    add("--repeats", type=_positive, default=3, metavar="N", help="default: 3")
    slow = f"of the peers and the plan above {parts.SLOW_ABOVE} teams; default: as --repeats"
    add("--slow-repeats", type=_positive, metavar="N", help=slow)
    return parser.parse_args()


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _measure(bench: Bench, options: argparse.Namespace) -> Iterator[parts.Costs]:
    server = bench.plane.api(SET_UP).request("GET", "/version")["gitVersion"]
    peers = f", {peer_versions()}" if "teams" in options.parts else ""
    print(f"kube-apiserver {server} with {'the real CRDs' if real_crds_folder() else 'open schemas'}{peers}.\n")
    repeats = options.repeats, options.slow_repeats or options.repeats
    if "teams" in options.parts:
        yield parts.teams(bench, options.teams, *repeats)
    if "plan" in options.parts:
        yield parts.plan(bench, options.queues, *repeats)
    if "advice" in options.parts:
        yield parts.advice(bench, options.repeats)
    if "site" in options.parts:
        yield parts.site(bench, options.repeats)


def _cost_table(costs: parts.Costs) -> str:
    rows = [
        [work, tool, f"{teams:,}", *_cells(cost)]
        for (work, teams, tool), cost in sorted(costs.items(), key=lambda item: item[0][:2])
    ]
    header = ["Work", "Tool", "Teams", "Wall s", "CPU s", "Peak MiB", "Requests", "Writes", "Runs"]
    return markdown_table(header, rows, 2)


def _cells(cost: Cost) -> list[str]:
    """Work in this process has no memory or requests of its own."""
    cells = list(map(format, cost, (".2f", ".2f", ",.0f", ",", ",", "")))
    return cells if cost.mebibytes else [*cells[:2], "", "", "", cells[-1]]


def _machine() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    return (
        f"{len(os.sched_getaffinity(0))} cores of {named[1] if named else platform.machine()}, {gibibytes:.0f} GiB, "
        f"load {os.getloadavg()[0]:.1f} at the start; Python {platform.python_version()}, "
        f"ansible-core {version('ansible-core')}."
    )


if __name__ == "__main__":
    sys.exit(main())
