"""What the plan foretells from a snapshot of running work is what the real Kueue then does."""

import json
import os
from collections import Counter
from pathlib import Path

from plugins.module_utils._kueue.installation import PREEMPTION_STRATEGIES
from tests.live.trial import BEFORE, play

SIDE_BY_SIDE = 20
FAMILY = os.environ.get("KUEUE_LIVE_FAMILY") or "live"


def play_all(visit, seeds, newest_first=False, last_step=None):
    trials = []
    for start in range(0, len(seeds), SIDE_BY_SIDE):
        with visit() as (cluster, referee):
            referee.newest_first = newest_first
            played, settings = play(cluster, referee, seeds[start : start + SIDE_BY_SIDE], FAMILY, last_step)
            trials += played
    strategies = cluster.scheduler.get("preemption_strategies", PREEMPTION_STRATEGIES)
    fair_sharing = {"preemptionStrategies": strategies} if settings["preemption_policy"] == "FairSharing" else None
    return trials, {**settings, "fairSharing": fair_sharing}


def save(folder, trial, settings, verdict, runs):
    name = f"{FAMILY}-{settings['kueue_version']}-{settings['preemption_policy'].lower()}-{trial.scenario.seed}"
    recording = {"id": name, "family": FAMILY, "runs": runs, "fairSharing": settings["fairSharing"]}
    (folder / verdict).mkdir(parents=True, exist_ok=True)
    (folder / verdict / f"{name}.jsonl").write_text(json.dumps({**recording, "steps": trial.recorded_steps()}) + "\n")
    if disagreement := trial.first_disagreement():
        lines = [f"Snapshot after step {len(BEFORE)}; step {disagreement[0]} differs (from 0):", *disagreement[1]]
        (folder / verdict / f"{name}.txt").write_text("\n".join(lines) + "\n")


def is_repeated(trial, replay):
    end = trial.first_disagreement()[0] + 1
    return trial.recorded_steps()[:end] == replay.recorded_steps()[:end]


def test_the_plan_foretells_random_scenarios(visit, report):
    first, count = int(os.environ.get("KUEUE_LIVE_SEED", 0)), int(os.environ.get("KUEUE_LIVE_SCENARIOS", SIDE_BY_SIDE))
    trials, settings = play_all(visit, range(first, first + count))
    judged = {trial.scenario.seed: trial for trial in trials if trial.predicted_steps}
    verdicts, replay_agreed = dict.fromkeys(judged, "agreed"), 0
    # Kueue has races. A disagreement is put down to one only if Kueue then does something else, or the plan said so.
    if doubted := [seed for seed, trial in judged.items() if trial.first_disagreement()]:
        last_step = max(judged[seed].first_disagreement()[0] for seed in doubted)
        for replay in play_all(visit, doubted, newest_first=True, last_step=last_step)[0]:
            seed = replay.scenario.seed
            replay_agreed += bool(replay.predicted_steps) and not replay.first_disagreement()
            is_race = not is_repeated(judged[seed], replay) or judged[seed].foresaw_the_race()
            verdicts[seed] = "raced" if is_race else "disagreed"

    if folder := os.environ.get("KUEUE_LIVE_RECORDINGS"):
        for seed, trial in judged.items():
            save(Path(folder), trial, settings, verdicts[seed], runs=2 if verdicts[seed] == "disagreed" else 1)
    counts = Counter(verdicts.values())
    steps = [step for trial in judged.values() for step in trial.predicted_steps]
    report(
        f"Kueue {settings['kueue_version']}, {settings['preemption_policy']}, seeds {first} to {first + count - 1}: "
        f"{counts['agreed']} of {len(judged)} scenarios agreed at every step; {counts['raced']} differed in a race "
        f"({replay_agreed} agreed that far when played again); "
        f"{counts['disagreed']} disagreed. They hold {len(steps)} predicted steps and "
        f"{sum(len(step['expect']['evictions']) for step in steps)} evictions. "
        f"Cut short: {dict(Counter(trial.cut_short for trial in trials if trial.cut_short)) or 'none'}."
    )
    assert counts["agreed"] > count / 2
    assert {seed: judged[seed].first_disagreement() for seed in judged if verdicts[seed] == "disagreed"} == {}
