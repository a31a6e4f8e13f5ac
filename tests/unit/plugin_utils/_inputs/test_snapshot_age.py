"""A snapshot's age, from the file to the head of a report."""

import json

import pytest
import yaml

from plugins.module_utils._snapshot.private_file import save
from plugins.module_utils._snapshot.stamp import stamped, unstamped
from plugins.plugin_utils._action.planning import PLAN_SPEC, request_of
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from plugins.plugin_utils._plan.plan import make_plan
from plugins.plugin_utils._report.outline import cluster_facts
from tests.unit.plugin_utils._inputs.loading import ROOT
from tests.unit.plugin_utils._plan.planning import owned, plan_of, queue, running, site

TAKEN = 1_799_049_600  # 2027-01-04T08:00:00Z
HEAD = {"apiVersion": "gpuops.kueue/v1", "kind": "Snapshot", "format": 2}
ITEMS = [*owned(*site(queue("a", 4))), running("train", "a", 4)]
SAVED = HEAD | {"cluster": {"server": "https://prod"}, "items": ITEMS}
STAMPED = SAVED | {"taken_at": "2027-01-04T08:00:00Z"}


def plan(entries, seconds_later=0, **given):
    options = {name: spec.get("default") for name, spec in PLAN_SPEC.items()}
    options |= {"snapshot": entries, "manifests": site(queue("a", 8))} | given
    return make_plan(request_of(options, *load_snapshot(entries, Files(), TAKEN + seconds_later), Files())).data


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (-5, "less than a minute old"),
        (60, "1 minute old"),
        (7199, "119 minutes old"),
        (47 * 3600, "47 hours old"),
        (40 * 86400, "40 days old"),
        (-3600, "which is in the future by this machine's clock"),
    ],
)
def test_a_report_says_when_the_snapshot_was_taken_and_how_old_it_is(seconds, words):
    data = plan([STAMPED], seconds)
    assert (data["cluster"]["taken_at"], data["cluster"]["age_seconds"]) == ("2027-01-04T08:00:00Z", seconds)
    assert cluster_facts(data)[0] == f"Snapshot of https://prod (taken 2027-01-04 08:00 UTC, {words})"


@pytest.mark.parametrize("entries", [[SAVED], [SAVED | {"taken_at": "last week"}], [SAVED | {"taken_at": []}], ITEMS])
def test_an_unknown_age_is_said_to_be_so(entries):
    data = plan(entries)
    assert (data["cluster"]["age_seconds"], data["verdict"]["status"]) == (None, "safe")
    assert cluster_facts(data)[0].endswith(" (age unknown)")


def test_an_empty_cluster_has_no_age():
    assert cluster_facts(plan([]))[0] == "Snapshot"


def test_the_age_changes_nothing_else():
    plans = [plan([SAVED]), plan([STAMPED]), plan([STAMPED], 400 * 86400)]
    assert [one | {"cluster": None} for one in plans] == [plans[0] | {"cluster": None}] * 3


def test_the_age_is_counted_to_now_whatever_time_is_planned_for():
    assert plan([STAMPED], 60, at="2030-01-01T00:00:00Z")["cluster"]["age_seconds"] == 60


def test_the_manuals_guard_refuses_an_old_snapshot_or_one_of_unknown_age_but_no_live_cluster():
    lines = (ROOT / "docs" / "what-if.md").read_text().splitlines()
    guards = yaml.safe_load(next(line for line in lines if "age_seconds" in line))
    live = plan_of(ITEMS, site(queue("a", 8)), guards=guards).data
    assert (live["cluster"]["source"], live["verdict"]["status"]) == ("cluster", "safe")
    plans = [plan([STAMPED], 3600, guards=guards), plan([STAMPED], 90_000, guards=guards), plan([SAVED], guards=guards)]
    assert [one["verdict"]["status"] for one in plans] == ["safe", "invalid", "invalid"]


def test_saving_the_same_state_again_renews_the_time_and_is_no_change(tmp_path):
    path = tmp_path / "snapshot.json"

    def saved(state, seconds, check_mode=False):
        text = json.dumps(state, separators=(",", ":")).encode()
        changed = save(str(path), stamped(text, TAKEN + seconds), check_mode, unstamped)
        return changed, load_snapshot([str(path)], Files())[0].taken_at - TAKEN

    outcomes = [saved(SAVED, 0), saved(SAVED, 10), saved(SAVED, 20, True), saved(SAVED | {"items": []}, 30)]
    assert outcomes == [(True, 0), (False, 10), (False, 10), (True, 30)]
