"""The suggested split, held to what the forecast itself says of it."""

import random

import pytest

from plugins.plugin_utils._forecast.trials import Trials
from plugins.plugin_utils._report.usage.outline import suggestion_tables
from tests.unit.plugin_utils._forecast.forecasting import HEADER, SHARING, forecast_of, layout, team
from tests.unit.plugin_utils._plan.planning import site
from tests.unit.plugin_utils._usage.using import from_csv, lived, queue, saved, table, usage

BUSY = [f"a{at},a,0,1,2,0" for at in range(8)]


def suggestion(*rows, today=None, **options):
    return from_csv(*rows, header=HEADER, baseline=today or layout(team("a", 2), team("b", 12)), **options)[
        "suggestion"
    ]


def test_idle_quota_goes_to_the_team_that_waits_but_half_of_it_stays():
    found = suggestion(*BUSY)
    assert table(found["quota"], "today", "suggested") == {"a": (2, 8), "b": (12, 6)}
    assert "Move 6 GPUs of quota to a" in found["summary"]
    assert "from 3h 30m to 30m" in found["summary"]


def test_a_team_keeps_room_for_its_largest_workload():
    assert table(suggestion(*BUSY, "big,b,50,1,10,0")["quota"], "suggested") == {"a": 4, "b": 10}


def test_work_that_never_fits_today_is_a_reason_to_move_quota():
    found = suggestion("wide,a,0,1,4,0", "small,b,0,1,1,0")
    assert [found["total"][side]["never_finished"] for side in ("today", "suggested")] == [1, 0]
    assert "makes room for 1 workload" in found["summary"]


@pytest.mark.parametrize(("limit", "lowered"), [(10, True), (6, False)])
def test_a_lending_limit_that_the_replay_lowered_is_part_of_the_suggestion(limit, lowered):
    a, b = {"nominal": 2, "borrowing_limit": 0}, {"nominal": 12, "lending_limit": limit}
    found = suggestion(*BUSY, today=layout(team("a", a, **SHARING), team("b", b, **SHARING)))
    assert table(found["quota"], "suggested", "lowers_lending_limit") == {"a": (8, False), "b": (6, lowered)}
    assert ("lower the lending limit of b" in found["summary"]) == lowered


def with_cpus(a, b):
    return layout(team("a", a), team("b", b), flavors=[{"name": "gpu", "per_gpu": {"cpu": 4}}])


def test_cpus_follow_the_gpus_as_they_will_in_the_layout():
    rows, header = [f"{row},8" for row in BUSY], f"{HEADER},cpu"
    found = from_csv(*rows, header=header, baseline=with_cpus(2, 12))["suggestion"]
    assert table(found["quota"], "suggested", "per_gpu") == {"a": (8, {"cpu": "4"}), "b": (6, {"cpu": "4"})}
    forecast = forecast_of(*rows, header=header, baseline=with_cpus(2, 12), layout=with_cpus(8, 6))
    assert found["total"]["suggested"]["wait_max"] == forecast["total"]["proposed"]["wait_max"] == 3600


@pytest.mark.parametrize("own", [{}, {"cpu": 100}])
def test_the_report_says_where_per_gpu_would_move_what_the_forecast_did_not(own):
    today = layout(team("a", 2), team("b", 12), flavors=[{"name": "gpu", "per_gpu": {"cpu": 4, "memory": "1Gi"}}])
    today["teams"][0]["quota"][0]["resources"] |= own
    table_of_quota = next(suggestion_tables(suggestion(*BUSY, today=today), 10))
    assert ("did not move cpu with every GPU, as a flavor's `per_gpu` would" in str(table_of_quota)) == bool(own)


@pytest.mark.parametrize("of_cpus", [["wide,b,0,1,0,0,40"], ["one,b,0,1,0,0,20", "two,b,0,1,0,0,20"]])
def test_work_without_gpus_keeps_the_cpus_that_it_needs(of_cpus):
    found = from_csv(*(f"{row},8" for row in BUSY), *of_cpus, header=f"{HEADER},cpu", baseline=with_cpus(2, 12))
    assert table(found["suggestion"]["quota"], "suggested") == {"a": 4, "b": 10}


def test_work_that_never_started_is_a_doubt():
    work = [lived("a-wide", 4, 0), lived("b-1", 1, 0, 0, 2)]
    found = usage(saved(9, *site(queue("a", 2, None), queue("b", 12, None)), *work))["suggestion"]
    assert found["doubts"] == ["it leaves out 1 workload that never started"]


def test_a_search_that_was_cut_short_says_so_beside_its_split(monkeypatch):
    under, calls = Trials.under, iter(range(2))
    monkeypatch.setattr(Trials, "under", lambda *given: None if next(calls, None) is None else under(*given))
    found = suggestion(*BUSY)
    assert (found["better"], found["complete"], "The time ran out" in found["summary"]) == (True, False, True)


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (BUSY[:1], {}, "no workload waits"),
        ([*BUSY, "big,b,50,1,12,0"], {}, "no team can spare"),
        (BUSY, {"today": layout(team("a", 2, **SHARING), team("b", 4, **SHARING))}, "none that is clearly better"),
        (BUSY, {"time_limit": 0}, "time_limit"),
        ([*BUSY, "odd,a,0,1,1,urgent"], {}, "urgent"),
    ],
)
def test_where_nothing_is_better_nothing_is_suggested(rows, options, words):
    found = suggestion(*rows, **options)
    assert (found["better"], found["quota"]) == (False, [])
    assert words in found["summary"]


def test_the_forecast_gives_the_same_figures_for_every_suggestion():
    suggested = 0
    for seed in range(25):
        draw = random.Random(seed)
        gpus = {name: draw.randint(4, 12) for name in "abc"}
        policies = {name: draw.choice([{}, {}, SHARING]) for name in gpus}
        names = draw.choices("abc", [draw.random() for _name in gpus], k=40)
        rows = [
            f"w{at},{name},{draw.randint(0, 20)},{draw.randint(1, 5)},{draw.randint(1, 4)},0"
            for at, name in enumerate(names)
        ]
        today = layout(*(team(name, gpus[name], **policies[name]) for name in gpus))
        found = suggestion(*rows, today=today)
        if not found["better"]:
            continue
        suggested += 1
        split = table(found["quota"], "suggested")
        assert sum(split.values()) == sum(gpus.values())
        proposal = layout(*(team(name, split[name], **policies[name]) for name in gpus))
        forecast = forecast_of(*rows, baseline=today, layout=proposal)["total"]
        for ours, theirs in (("today", "baseline"), ("suggested", "proposed")):
            for key in ("wait_median", "wait_p95", "wait_max", "gpu_hours_lost"):
                assert found["total"][ours][key] == forecast[theirs][key]
        assert all(forecast["proposed"][key] <= forecast["baseline"][key] for key in ("wait_p95", "gpu_hours_lost"))
        assert found["total"]["suggested"]["wait_mean"] <= 0.9 * found["total"]["today"]["wait_mean"]
    assert suggested >= 10
