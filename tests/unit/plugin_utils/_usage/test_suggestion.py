"""The suggested split, held to what the forecast itself says of it."""

import random

import pytest

from tests.unit.plugin_utils._forecast.forecasting import HEADER, SHARING, forecast_of, layout, team
from tests.unit.plugin_utils._usage.using import from_csv, table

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
