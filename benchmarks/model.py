"""How fast the forecast replays the shapes of Kueue's scalability tests: python -m benchmarks.model

Where KUEUE_LIVE_KUBECONFIG names a test cluster, cuts of the baseline are also played on its Kueue.
"""

from __future__ import annotations

import argparse
import gc
import json
import os
import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks import model_live
from benchmarks.model_shapes import BASELINE, CLASSES, LARGE, Shape, class_of
from plugins.module_utils._k8s.kinds import Obj
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._forecast.figures import wait_figures
from plugins.plugin_utils._forecast.replay import Replayed, replay
from plugins.plugin_utils._forecast.sides import Side
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.history.records import SECOND, Work
from plugins.plugin_utils._inputs.installation import installations_of
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from plugins.plugin_utils._report.forecast.outline import duration_text
from plugins.plugin_utils._report.text import text_table
from tests.live.live_cluster import LiveCluster

TARGET_RATIO = 50
SHAPES = {"baseline": BASELINE, "large": LARGE}
# All the queues at full pace, so that the controller is the limit and not the clock.
SPEED_CUT = BASELINE.cut(10)
# One cohort at a pace that the controller keeps up with, so that waits are for quota.
SLOW_CUT = SPEED_CUT._replace(cohorts=1).slowed(10)


class Timed(NamedTuple):
    replayed: Replayed
    seconds: float
    cpu_seconds: float


def measure(shapes: Iterable[str] = SHAPES, kubeconfig: str | None = None, repeats: int = 1) -> Obj:
    """Figures by shape, and under `live` by cut if a kubeconfig is given. Times are the medians of the repeats."""
    figures: Obj = {"shapes": {name: measure_shape(SHAPES[name], Installation(), repeats) for name in shapes}}
    if kubeconfig:
        cuts = {"cut": SPEED_CUT, "slowed cut": SLOW_CUT}
        figures["live"] = {name: _compare(cut, Path(kubeconfig)) for name, cut in cuts.items()}
    return figures


def measure_shape(shape: Shape, installation: Installation, repeats: int) -> Obj:
    objects, work = shape.objects(), shape.work()
    runs = [_timed(objects, work, installation) for _repeat in range(repeats)]
    replayed, seconds = runs[0].replayed, statistics.median(run.seconds for run in runs)
    if unfinished := sum(fate.finished_at is None for fate in replayed.fates):
        raise RuntimeError(f"{unfinished} of {len(work)} workloads never finished in the model")
    return {
        "queues": shape.cohorts * shape.queues,
        "workloads": len(work),
        "preemptions": sum(fate.preemptions for fate in replayed.fates),
        "instant_preemptions": sum(fate.instant_preemptions for fate in replayed.fates),
        "simulated_seconds": replayed.end / SECOND,
        "seconds": seconds,
        "cpu_seconds": statistics.median(run.cpu_seconds for run in runs),
        "workloads_per_second": len(work) / seconds,
    }


def _timed(objects: Sequence[Obj], work: Sequence[Work], installation: Installation) -> Timed:
    gc.disable()  # as in the action
    try:
        started, cpu = time.perf_counter(), time.process_time()
        replayed = replay(Side(Snapshot().changed(put=objects), installation, {}).world.simulation, work)
        return Timed(replayed, time.perf_counter() - started, time.process_time() - cpu)
    finally:
        gc.enable()


def _compare(shape: Shape, kubeconfig: Path) -> Obj:
    scheduler = yaml.safe_load(os.environ.get("KUEUE_LIVE_SCHEDULER", "")) or {}
    with tempfile.TemporaryDirectory() as folder:
        cluster = LiveCluster(kubeconfig.resolve(strict=True), scheduler, folder)
        snapshot, of_snapshot = load_snapshot([str(cluster.snapshot())], Files())
        _read, installation, of_scheduler = installations_of(snapshot, scheduler)
        if faults := [*of_snapshot, *of_scheduler]:
            raise RuntimeError(f"{faults[0].place}: {faults[0].message}")
        objects = shape.objects(cluster.prefix)
        try:
            seen = model_live.play(cluster, objects, shape.work(cluster.prefix))
        finally:
            cluster.clean_up()
    seconds = max(one.finished or 0 for one in seen) - min(one.arrived for one in seen)
    model = measure_shape(shape, installation, repeats=5)
    # A busy server takes workloads late, so waits are compared on the arrivals that it really saw.
    as_seen = [one.work._replace(arrival=round(one.arrived * SECOND)) for one in seen]
    fates = _timed(objects, as_seen, installation).replayed.fates
    return {
        "kueue": {
            "seconds": seconds,
            "workloads_per_second": len(seen) / seconds,
            "creation_seconds": max(one.arrived for one in seen) - min(one.arrived for one in seen),
        },
        "model": model,
        "instant_preemptions": sum(fate.instant_preemptions for fate in fates),
        "ratio": seconds / model["seconds"],
        "classes": {
            "kueue": _by_class([(one.work, round(one.wait * SECOND), one.preemptions) for one in seen]),
            "model": _by_class([(fate.work, fate.wait or 0, fate.preemptions) for fate in fates]),
        },
    }


def _by_class(outcomes: Sequence[tuple[Work, int, int]]) -> Obj:
    """Each outcome is the work, its wait and its preemptions."""
    figures = {}
    for name in CLASSES:
        own = [outcome for outcome in outcomes if class_of(outcome[0].workload.key) == name]
        figures[name] = wait_figures(wait for _work, wait, _count in own) | {"preemptions": sum(one[2] for one in own)}
    return figures


def report(figures: Obj) -> str:
    return "\n".join(_lines(figures))


def _lines(figures: Obj) -> Iterator[str]:
    formats = {"queues": ",", "workloads": ",", "preemptions": ",", "simulated_seconds": ".1f", "seconds": ".2f"}
    formats |= {"cpu_seconds": ".2f", "workloads_per_second": ",.0f"}
    rows = [
        [name, *(format(one[key], spec) for key, spec in formats.items())] for name, one in figures["shapes"].items()
    ]
    header = ["Shape", "Queues", "Workloads", "Preemptions", "Simulated s", "Wall s", "CPU s", "Workloads/s"]
    yield from text_table(header, rows, 1) if rows else ()
    if "live" not in figures:
        yield "\nNo real Kueue was compared: KUEUE_LIVE_KUBECONFIG is not set."
        return
    cut = figures["live"]["cut"]
    kueue, model = cut["kueue"], cut["model"]
    yield f"\nA cut of the baseline: {model['workloads']:,} workloads, {model['simulated_seconds']:.1f} s simulated"
    yield f"  Kueue  {kueue['seconds']:.2f} s, {kueue['workloads_per_second']:,.1f} workloads/s"
    yield f"         creating them took {kueue['creation_seconds']:.2f} s of that"
    yield f"  Model  {model['seconds']:.3f} s, {model['workloads_per_second']:,.0f} workloads/s"
    verdict = "met" if cut["ratio"] >= TARGET_RATIO else "missed"
    yield f"  Ratio  {cut['ratio']:,.0f} (target {TARGET_RATIO}: {verdict})\n"
    waits = [
        [
            name,
            size,
            *(
                " / ".join(text(live["classes"][player][size][key]) for player in ("kueue", "model"))
                for key, text in (("wait_median", duration_text), ("wait_p95", duration_text), ("preemptions", str))
            ),
        ]
        for name, live in figures["live"].items()
        for size in CLASSES
    ]
    yield from text_table(["Kueue / model", "Class", "Median wait", "95% wait", "Preemptions"], waits, 2)
    instant = " and ".join(f"{live['instant_preemptions']:,}" for live in figures["live"].values())
    yield f"Besides, the model evicted {instant} times in the very moment of admission."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="*", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--repeats", type=int, choices=range(1, 10), default=1, metavar="1..9")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    arguments = parser.parse_args()
    figures = measure(arguments.shapes, os.environ.get("KUEUE_LIVE_KUBECONFIG"), arguments.repeats)
    print(json.dumps(figures, indent=1) if arguments.json else report(figures))


if __name__ == "__main__":
    main()
