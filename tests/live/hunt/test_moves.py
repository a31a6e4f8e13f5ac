"""Gradual moves of quota and the way back, under the real Kueue with real Jobs. See tests/README.md."""

import copy
import os
import time
from pathlib import Path
from random import Random

import pytest

from tests.live.hunt.floor import Floor, gpu_entries
from tests.live.hunt.mover import Mover
from tests.live.hunt.moves import FIRST_WRITE, layout, move_of, team
from tests.live.hunt.scenario import NO_SCHEDULE, chosen_seeds
from tests.sandbox.programs import ROOT

EVICTS = "evicts-running-work"


@pytest.fixture
def start(cluster, tmp_path, request):
    """Gives the cluster of a move at rest, and keeps its diary."""
    floors = []

    def starting(move):
        floor = Floor(cluster, tmp_path, move.old, move.strangers, fair_sharing="fair" in move.shape)
        floors.append(floor)
        for name, gpus, priority_class in move.jobs:
            floor.submit(name, gpus, priority_class=priority_class)
        floor.rest()
        floor.count_from_here()
        return floor

    yield starting
    folder = Path(os.environ.get("KUEUE_HUNT_RESULTS") or ROOT / ".cache" / "hunt") / "moves"
    folder.mkdir(parents=True, exist_ok=True)
    for floor in floors:
        (folder / f"{request.node.name}.log").write_text("\n".join(floor.diary))


@pytest.mark.parametrize("seed", range(4))
def test_an_advised_layout_admits_the_job_with_exactly_the_harm_foretold(cluster, tmp_path, seed):
    draw = Random(seed)
    today = layout(*(team(name, 8) for name in "abc"), team("rest", "100%", cohort=None))
    floor = Floor(cluster, tmp_path, today, fair_sharing=seed == 3)
    for name in "cab":
        for gpus in draw.choice([(4, 2, 2), (2, 4, 2), (2, 2, 2, 2), (3, 3, 2)]):
            floor.submit(name, gpus)
            floor.rest()  # Kueue tells its victims apart by the second of their admission
    (goal,) = floor.submit("c", draw.choice([3, 4, 6]))
    floor.rest()
    floor.count_from_here()
    protect = ["rest", *[f"b/{floor.running('b')[-1]}"] * (seed % 2)]  # the rest has the GPUs that would be in no quota

    asked = floor.run("advise", kueue_layout=today, kueue_goals=[{"admit": f"c/{goal}"}], kueue_protect=protect)
    option = asked.result("quota_advise")["advice"]["options"][0]
    foretold = sorted(eviction["victim"].rpartition("/")[2] for eviction in option["harm"]["evictions"])
    assert (goal in floor.pending(), bool(foretold)) == (True, True)
    floor.run("plan", kueue_layout=option["layout"], kueue_apply=True, kueue_allow=option["allow"])
    floor.rest()

    assert goal in floor.running()
    assert (sorted(floor.evicted), sorted(floor.stopped)) == (foretold, foretold)
    assert floor.gpus(floor.evicted) == option["harm"]["gpus"]


def risks_at_once(floor, wanted):
    plan = floor.run("plan", fails=None, kueue_layout=wanted).result("quota_plan")["plan"]
    return sorted({finding["code"] for finding in plan["findings"] if finding["severity"] == "risk"})


def diagnosis(floor):
    findings = floor.run("doctor", fails=None).result("doctor")["diagnosis"]["findings"]
    return {finding["code"]: finding["severity"] for finding in findings}


def with_gains(specs, gains):
    """The new layout differs from the old in these amounts alone."""
    specs = copy.deepcopy(specs)
    for name, gpus in gains.items():
        (entry,) = gpu_entries(specs["ClusterQueue", None, f"{name}-cq"])
        entry["nominalQuota"] = str(int(entry["nominalQuota"]) + gpus)
    return specs


def assert_arrived_unharmed(floor, specs, quota):
    floor.rest()
    assert (floor.evicted, floor.stopped) == ([], [])
    assert floor.most_quota <= quota
    assert floor.most_in_use <= quota
    assert floor.specs() == specs
    assert floor.paused() == []


@pytest.mark.parametrize("seed", chosen_seeds("0-19"))
def test_a_gradual_move_evicts_nothing_and_is_rolled_back(seed, start, tmp_path, report):
    began, move, rng, undo = time.monotonic(), move_of(seed), Random(seed), tmp_path / "undo.json"
    floor = start(move)
    before, quota = floor.specs(), floor.quota()
    said = [
        f"seed {seed}: {move}",
        f"at once {'evicts' if EVICTS in risks_at_once(floor, move.new) else 'does not evict'}",
    ]
    try:
        mover, forward = Mover(floor, move, move.new, rng), {"kueue_layout": move.new, "kueue_undo_file": str(undo)}
        mover.run("plan", move.kill, kueue_apply=True, **forward)
        if move.kill:
            said.append(
                f"killed {move.kill} with records on {len(floor.paused())} and quota {floor.quota()} of {quota}"
            )
            assert move.kill != FIRST_WRITE or len(floor.paused()) == 1
            assert diagnosis(floor).get("unfinished-move") == "warning"
            mover.take_turn()
        if move.put_back:
            said.append("put back")
            Mover(floor, move, move.old, rng).run("plan", kueue_apply=True, kueue_layout=move.old)
        elif move.kill:
            mover.run("plan", kueue_apply=True, **forward)
        said.append(f"{mover.ended} ended, submitted {dict(mover.submitted)}, {len(floor.pending())} still wait")
        assert_arrived_unharmed(floor, before if move.put_back else with_gains(before, move.gains), quota)

        if move.busy_rollback:
            back = Mover(floor, move, move.old, rng)
            back.run("rollback", kueue_undo_file=str(undo))
            said.append(f"rolled back as {back.ended} ended")
        else:
            floor.end_all_work()
            floor.run("rollback", kueue_undo_file=str(undo), kueue_pace="gradual")
        assert_arrived_unharmed(floor, before, quota)
        said.append("passed")
    finally:
        report(f"{'; '.join(said)}; {time.monotonic() - began:.0f} s")


def test_the_same_move_at_once_is_seen_to_evict(start):
    move = move_of(0)
    floor = start(move)
    running, risks = floor.running("a"), risks_at_once(floor, move.new)
    assert EVICTS in risks

    floor.run("plan", kueue_layout=move.new, kueue_apply=True, kueue_pace="now", kueue_allow=risks)
    floor.rest()

    assert set(floor.stopped) == set(floor.evicted) <= set(running)
    assert floor.gpus(set(floor.evicted)) >= 6


def test_rollback_restores_teams_a_flavor_and_a_priority_class(start, tmp_path):
    move, undo = move_of(0), tmp_path / "undo.json"
    move.old["teams"].append(team("leaving", 2, cohort=None, reclaims="Never"))
    new = layout(*move.new["teams"][:2], team("coming", 2))
    new["flavors"][0]["tolerations"] = [NO_SCHEDULE]
    new["priority_classes"][-1]["value"] += 1
    floor = start(move)
    before, quota = floor.specs(), floor.quota()

    # The teams that come and go submit nothing.
    move.old["teams"].pop()
    mover = Mover(floor, move, move.new, Random(0))
    mover.run("plan", kueue_layout=new, kueue_apply=True, kueue_prune=True, kueue_undo_file=str(undo))
    after = floor.specs()
    assert {key[2] for key in before.keys() - after.keys()} == {"leaving-cq", "local-queue"}
    assert {key[2] for key in after.keys() - before.keys()} == {"coming-cq", "local-queue"}
    altered = {key[2] for key in before.keys() & after.keys() if before[key] != after[key]}
    assert altered == {"a-cq", "b-cq", "big", "high"}
    assert_arrived_unharmed(floor, after, quota)

    floor.end_all_work()
    floor.run("rollback", kueue_undo_file=str(undo), kueue_pace="gradual")
    assert_arrived_unharmed(floor, before, quota)
