"""The scheduler model against every step that the real controller was recorded taking."""

import pytest

from tests.conformance import recordings
from tests.conformance.replay import Replay, first_disagreement, name_of

SCENARIOS = {
    "kueue-0.14-racks.jsonl.xz": 40,
    "kueue-0.16-racks.jsonl.xz": 38,
    "kueue-0.18-racks.jsonl.xz": 219,
    "kueue-0.18-racks-unseen.jsonl.xz": 100,
    "kueue-0.19-racks.jsonl.xz": 40,
    "kueue-0.11-retiring.jsonl.xz": 20,
    "kueue-0.18-retiring.jsonl.xz": 40,
    "kueue-0.16-transformations.jsonl.xz": 10,
    "kueue-0.16-usage.jsonl.xz": 10,
    "kueue-0.18-blocking.jsonl.xz": 12,
    "kueue-0.18-checks.jsonl.xz": 20,
    "kueue-0.18-checks-unseen.jsonl.xz": 16,
    "kueue-0.18-devices.jsonl.xz": 20,
    "kueue-0.18-transformations.jsonl.xz": 20,
    "kueue-0.18-usage.jsonl.xz": 24,
    "kueue-0.18-usage-unseen.jsonl.xz": 20,
    "kueue-0.19-devices.jsonl.xz": 10,
    "kueue-0.11.jsonl.xz": 170,
    "kueue-0.12.jsonl.xz": 45,
    "kueue-0.14.jsonl.xz": 45,
    "kueue-0.16.jsonl.xz": 45,
    "kueue-0.16.1.jsonl.xz": 9,
    "kueue-0.18.jsonl.xz": 427,
    "kueue-0.18-livelock.jsonl.xz": 3,
    "kueue-0.18-topology.jsonl.xz": 179,
    "kueue-0.19.jsonl.xz": 60,
}


def test_no_recording_goes_untested():
    assert {path.name for path in recordings.FOLDER.iterdir()} == set(SCENARIOS)


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_step_agrees_but_for_the_known_exceptions(name):
    scenarios, version = recordings.read(recordings.FOLDER / name), recordings.version_of(name)
    assert len(scenarios) == SCENARIOS[name]
    found = {scenario["id"]: wrong for scenario in scenarios if (wrong := first_disagreement(scenario, version))}
    assert {scenario: step for scenario, (step, _how) in found.items()} == recordings.EXCEPTIONS.get(name, {}), found


def test_the_patch_decides_what_0_16_1_did():
    scenarios = recordings.read(recordings.FOLDER / "kueue-0.16.1.jsonl.xz")
    assert [one["id"] for one in scenarios if not first_disagreement(one, (0, 16, 6))] == ["preference-unset"]


def test_on_0_19_all_exceptions_but_one_are_shares_that_kueue_had_not_refreshed():
    otherwise = set()
    for scenario in recordings.read(recordings.FOLDER / "kueue-0.19.jsonl.xz"):
        replay, shown = Replay(scenario, (0, 19)), {}
        for step in scenario["steps"]:
            predicted = replay.state(replay.play(step))
            shares = {name: queue.get("weightedShare") for name, queue in step["expect"]["clusterQueues"].items()}
            stale = tuple(f"weightedShare of {name}:" for name, share in shares.items() if shown.get(name) == share)
            if not all(line.startswith(stale) for line in recordings.differences(step["expect"], predicted)):
                otherwise.add(scenario["id"])
            shown = shares
    assert otherwise == {"live-0.19-fairsharing-2015"}


def test_most_exceptions_of_usage_come_from_what_a_snapshot_lacks_and_are_called_an_estimate():
    without_the_snapshot, unannounced = set(), set()
    for name in (name for name in SCENARIOS if "usage" in name):
        version, exceptions = recordings.version_of(name), recordings.EXCEPTIONS[name]
        for scenario in (one for one in recordings.read(recordings.FOLDER / name) if one["id"] in exceptions):
            if first_disagreement(
                scenario | {"steps": [one for one in scenario["steps"] if one["op"] != "snapshot"]}, version
            ):
                without_the_snapshot.add(scenario["id"])
            replay = Replay(scenario, version)
            for step in scenario["steps"][: exceptions[scenario["id"]] + 1]:
                predicted = replay.state(replay.play(step))
            if "AdmissionFairSharing" not in replay.simulation.unmodelled():
                unannounced.add(scenario["id"])
                assert predicted["workloads"] == step["expect"]["workloads"]
    assert (without_the_snapshot, unannounced) == ({"usage-106", "usage-168"}, {"usage-106", "usage-153", "usage-168"})


def test_a_loop_names_the_workload_that_kueue_kept_evicting():
    for scenario in recordings.read(recordings.FOLDER / "kueue-0.18-livelock.jsonl.xz"):
        replay = Replay(scenario, (0, 18))
        settled = [replay.play(step) for step in scenario["steps"]][-1]
        # Who does the evicting can depend on a race; see partial-19 in README.md.
        assert scenario["steps"][-1]["livelock"][-1]["victim"] in map(name_of, settled.loop)
        assert replay.simulation.settle().loop == settled.loop


def test_the_comparison_sees_each_kind_of_difference():
    def state(count=1, reason="InClusterQueue", usage="1Gi", share=0):
        return {
            "workloads": {"w": {"state": "admitted", "podSets": {"main": {"count": count}}}},
            "evictions": [{"victim": "v", "reason": reason, "preemptor": "w"}],
            "clusterQueues": {"q": {"usage": {"f": {"memory": usage}}, "weightedShare": share}},
        }

    assert recordings.differences(state(), state(usage="1024Mi")) == []
    for other in (state(count=2), state(reason="InCohortReclamation"), state(usage="1G"), state(share=1)):
        assert len(recordings.differences(state(), other)) == 1
