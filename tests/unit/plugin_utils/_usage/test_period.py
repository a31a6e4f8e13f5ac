"""GPU-hours and waits in a period, and the histories that they come from."""

import json
from datetime import datetime, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.history.period import period_of
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from tests.unit.plugin_utils._forecast.forecasting import figures, forecast_of, layout, team
from tests.unit.plugin_utils._plan.planning import site
from tests.unit.plugin_utils._usage.using import (
    HOUR,
    from_csv,
    lived,
    queue,
    said,
    saved,
    stamp,
    table,
    two_pools,
    usage,
)

TODAY = layout(team("a", 4), team("b", 4))
QUEUES = site(queue("a", 8), queue("b", 8))
WITH_START = "team,arrival,start,duration,gpus"
GAP = [("history-incomplete", "warning")]
APRIL = 31 * 24


def hours(result, *keys):
    return table(result["period"]["teams"], "gpu_hours", *keys)


@pytest.mark.parametrize(
    ("text", "first", "after"),
    [
        ("2026-12", "2026-12-01", "2027-01-01"),
        ("2024-2", "2024-02-01", "2024-03-01"),
        ("2026-03-29", "2026-03-29", "2026-03-30"),
        ("2026-01..2026-03", "2026-01-01", "2026-04-01"),
        ("2026-03-02 to 2026-03-08", "2026-03-02", "2026-03-09"),
        ("last_month", "2026-12-01", "2027-01-01"),
        ("This month", "2027-01-01", "2027-02-01"),
        ("7d", "2026-12-25", "2027-01-01"),
    ],
)
def test_a_period_is_whole_days_of_its_zone(text, first, after):
    zone, now = ZoneInfo("Europe/Berlin"), datetime(2026, 12, 31, 23, 30, tzinfo=timezone.utc)
    ends = [f"{datetime.fromtimestamp(end / 1000, zone):%F %T}" for end in period_of(text, zone, int(now.timestamp()))]
    assert ends == [f"{first} 00:00:00", f"{after} 00:00:00"]


@pytest.mark.parametrize(
    "period", ["March", "2026-13", "2026-02-30", "2026-04..2026-03", "03/2026", 2026, "0d", ["2026-03"]]
)
def test_a_bad_period_is_an_error_at_the_option(period):
    (finding,) = from_csv("a,2026-03-02 10:00,1h,1", baseline=TODAY, period=period)["findings"]
    assert (finding["code"], finding["place"]) == ("invalid-value", "period")


def test_work_across_an_end_is_clipped_and_its_wait_stays_where_it_arrived():
    rows = [
        "a,2026-02-28 20:00,2026-02-28 22:00,5h,2",
        "a,2026-03-31 22:00,2026-03-31 23:00,5h,4",
        "a,2026-02-01 00:00,2026-02-01 00:00,1h,4",
        "b,2026-03-31 23:00,2026-04-01 02:00,1h,1",
    ]
    result = from_csv(*rows, header=WITH_START, baseline=TODAY, period="2026-03")
    assert hours(result, "workloads", "wait_median") == {"a": (10, 2, HOUR), "b": (0, 1, 3 * HOUR)}
    assert not result["period"]["simulated_waits"]


def test_the_month_begins_at_the_zones_midnight():
    result = from_csv("a,2026-02-28T22:00Z,3h,1", baseline=TODAY, period="2026-03", time_zone="Europe/Berlin")
    assert (hours(result)["a"], result["period"]["length"]) == (2, (APRIL - 1) * HOUR)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 90), st.integers(1, 40), st.integers(1, 4)), min_size=1)
)
def test_periods_side_by_side_add_up_to_the_whole_and_days_to_their_period(work):
    rows = [f"{name},{stamp(arrival)},{length}h,{gpus}" for name, arrival, length, gpus in work]
    total = 0
    for days in ("2026-03-01..2026-03-02", "2026-03-03..2026-03-08"):
        period = from_csv(*rows, baseline=TODAY, period=days, suggest=False)["period"]
        of_teams = sum(row["gpu_hours"] for row in period["teams"])
        assert of_teams == sum(row["gpu_hours"] for row in period["totals"])
        assert 24 * sum(sum(one["gpus"]) for one in period["timeline"]["series"]) == pytest.approx(of_teams, abs=1.5)
        total += of_teams
    assert total == sum(length * gpus for _name, _arrival, length, gpus in work)


def test_without_start_times_the_waits_are_the_forecasts_or_unknown():
    rows = ["a,2026-03-02 10:00,2h,4"] * 2
    result = from_csv(*rows, baseline=TODAY)
    assert (hours(result, "wait_max")["a"], result["period"]["simulated_waits"]) == ((16, 2 * HOUR), True)
    assert hours(from_csv(*rows, baseline=TODAY, suggest=False), "wait_max")["a"] == (16, None)


@pytest.mark.parametrize("start", ["2026-03-02 09:00", "soon"])
@pytest.mark.parametrize(("column", "cell"), [("duration", "1h"), ("end", "2026-03-02 12:00")])
def test_a_bad_start_is_one_error_at_its_line(start, column, cell):
    result = from_csv(
        f"a,2026-03-02 10:00,{start},{cell},1", header=f"team,arrival,start,{column},gpus", baseline=TODAY
    )
    assert [finding["place"] for finding in result["findings"]] == ["history.csv:2"]


def test_a_team_that_has_left_keeps_its_hours():
    result = from_csv("a,2026-03-02 10:00,1h,1", "gone,2026-03-02 10:00,2h,4", baseline=TODAY)
    assert hours(result, "cluster_queue") == {"gone": (8, None), "a": (1, "a-cq"), "b": (0, "b-cq")}
    assert said(result) == GAP


def test_a_file_that_does_not_cover_the_period_says_so():
    result = from_csv("a,2026-03-20 10:00,1h,1", "a,2026-03-31 10:00,1h,1", baseline=TODAY, period="2026-03")
    assert (said(result), result["verdict"]["status"], result["period"]["covered"]) == (GAP, "partial", False)
    assert "2026-03-20 to 2026-03-31" in result["findings"][0]["message"]


def test_a_history_without_dates_has_totals_and_no_period():
    given = {"header": "team,arrival (h),duration (h),gpus", "baseline": TODAY}
    result = from_csv("a,0,2,4", **given)
    assert (hours(result)["a"], result["period"]["first_day"]) == (8, None)
    assert said(from_csv("a,0,2,4", period="2026-03", **given)) == [("invalid-value", "error")]


def test_workloads_count_whether_they_finished_run_wait_or_were_evicted():
    work = [
        lived("a-done", 2, created=0, admitted=1, ended=4, on="l4"),
        lived("a-runs", 4, created=-50, admitted=-48, on="h100"),
        lived("a-waits", 8, created=4),
        lived("a-again", 1, created=0, evicted=3, past=2, admitted=8, ended=9, on="h100"),
    ]
    result = usage(saved(10, *two_pools(), *work), period="2026-03-01")
    (row,) = result["period"]["teams"]
    assert {one["flavor"]: one["gpu_hours"] for one in row["flavors"]} == {"l4": 6, "h100": 41, None: 2}
    assert (row["gpu_hours"], row["never_started"], row["wait_median"]) == (49, 1, 6 * HOUR)
    assert (result["period"]["end"], result["period"]["covered"]) == (stamp(10), False)


def test_a_snapshot_has_a_period_unasked_only_with_finished_workloads():
    assert usage(saved(9, *QUEUES, lived("a-1", 1, 0, 0)))["period"] is None
    assert hours(usage(saved(9, *QUEUES, lived("a-1", 1, 0, 0, 3))))["a"] == 3


def test_work_that_still_runs_does_not_hide_that_finished_work_was_deleted():
    work = [lived("a-server", 1, -99, -99), lived("a-recent", 1, 700, 700, 701)]
    result = usage(saved(APRIL, *QUEUES, *work), period="2026-03")
    assert said(result) == GAP
    assert "no work that finished before 2026-03-30" in result["findings"][0]["message"]
    assert "may be higher" in result["verdict"]["summary"]


def test_no_workloads_or_a_period_yet_to_come_is_an_error():
    assert said(usage(saved(9, *QUEUES), period="2026-03")) == [("empty-input", "error")]
    assert said(usage(saved(9, *QUEUES, lived("a-1", 1, 0, 0)), period="2026-04")) == [("invalid-value", "error")]


def series(*snapshots, period="2026-03-01..2026-03-02"):
    """The last is the cluster now. The names of the files are in no order of time."""
    files = {f"kept/{999 - at}.json": snapshot for at, snapshot in enumerate(snapshots[:-1])}
    return usage(snapshots[-1], files=files, history="kept", period=period)


def test_a_folder_of_snapshots_keeps_deleted_work_and_counts_it_once():
    first, again = lived("a-job", 2, 0, 1, 12), lived("a-job", 2, 25, 25, 26)
    looks = saved(2, lived("a-job", 2, 0, 1)), saved(15, first), saved(20, first), saved(30, again)
    result = series(*looks, saved(48, *QUEUES))
    assert (hours(result, "workloads")["a"], said(result)) == ((24, 2), [])


def test_an_evicted_run_stays_on_the_flavor_and_the_day_on_which_it_was_seen():
    result = series(
        saved(22, lived("a-job", 2, 20, 20, on="l4")),
        saved(30, lived("a-job", 2, 20, evicted=23, past=3)),
        saved(48, *two_pools(), lived("a-job", 2, 20, 36, 42, evicted=23, past=3, on="h100")),
    )
    (row,) = result["period"]["teams"]
    assert ({one["flavor"]: one["gpu_hours"] for one in row["flavors"]}, row["wait_max"]) == (
        {"l4": 6, "h100": 12},
        13 * HOUR,
    )
    assert result["period"]["timeline"]["series"][0]["gpus"] == [0.25, 0.5]


@pytest.mark.parametrize(("next_look", "findings"), [(25, []), (48, GAP)])
def test_work_that_vanished_is_a_gap_once_it_can_matter(next_look, findings):
    result = series(saved(1), saved(24, lived("a-notebook", 1, 0, 0)), saved(next_look), saved(49, *QUEUES))
    assert (hours(result)["a"], said(result)) == (24, findings)


@pytest.mark.parametrize(
    ("first", "last", "words"),
    [(1, APRIL - 1, None), (1, 10 * 24, "until 2026-03-31 are missing"), (60, APRIL, "finished before 2026-03-03")],
)
def test_snapshots_that_begin_late_or_end_early_do_not_cover_the_month(first, last, words):
    result = series(
        *(saved(at, *QUEUES, lived("a-1", 1, at - 1, at - 1, at)) for at in (*range(first, last, 24), last)),
        period="2026-03",
    )
    assert result["period"]["covered"] == (words is None)
    assert [words in one["message"] for one in result["findings"]] == [True] * bool(words)


@pytest.mark.parametrize(
    ("first", "last", "days", "words"),
    [
        (13, 14, 1, ["finished before 2026-03-01 13:00", "hours until 2026-03-01 23:59"]),
        (1, 12, 1, ["last snapshot is of 2026-03-01 12:00"]),
        (2, 23, 1, []),
        (23, 48, 2, ["finished before 2026-03-01 23:00"]),
        (12, 160, 7, []),
        (23, APRIL - 23, 31, []),
    ],
)
def test_snapshots_may_miss_only_a_small_part_of_a_short_period(first, last, days, words):
    looks = (saved(at, *QUEUES, lived("a-1", 1, at - 1, at - 1, at)) for at in (*range(first, last, 24), last))
    result = series(*looks, period=f"2026-03-01..2026-03-{days:02}")
    assert result["period"]["covered"] == (not words)
    assert all(part in one["message"] for part, one in zip(words, result["findings"], strict=True))


def test_minutes_of_snapshots_do_not_cover_today(monkeypatch):
    monkeypatch.setattr("time.time", lambda: datetime(2026, 3, 1, 13, 38, tzinfo=timezone.utc).timestamp())
    work = lived("a-1", 1, 13.5, 13.5)
    result = series(saved(13.58, work), saved(13.63, *QUEUES, work), period="2026-03-01..2026-03-01")
    assert (result["period"]["covered"], said(result)) == (False, GAP)


@pytest.mark.parametrize(("last", "findings"), [(2, []), (1, GAP)])
def test_hourly_snapshots_cover_the_first_hours_of_a_month(monkeypatch, last, findings):
    monkeypatch.setattr("time.time", lambda: datetime(2026, 3, 1, 2, 50, tzinfo=timezone.utc).timestamp())
    looks = (saved(at, *QUEUES, lived("a-1", 1, -5, -5)) for at in range(-1, last + 1))
    assert said(series(*looks, period="this_month")) == findings


def test_a_short_history_covers_itself():
    assert usage(saved(9, *QUEUES, lived("a-1", 1, 0, 0, 3)), period="all")["period"]["covered"]


@pytest.mark.parametrize(("duration", "covered"), [("3m", False), ("8h", True)])
def test_a_file_covers_a_day_with_a_working_day_but_not_with_minutes(duration, covered):
    result = from_csv(f"a,2026-03-02 09:00,{duration},1", baseline=TODAY, period="2026-03-02")
    assert result["period"]["covered"] == covered


def test_the_days_to_come_are_not_part_of_this_month(monkeypatch):
    monkeypatch.setattr("time.time", lambda: datetime(2026, 3, 3, tzinfo=timezone.utc).timestamp())
    period = from_csv("a,2026-03-01 00:00,48h,4", baseline=TODAY, period="this_month")["period"]
    assert (period["last_day"], period["covered"], period["totals"][0]["quota_use"]) == ("2026-03-02", True, 0.5)


def test_an_empty_file_in_the_folder_is_harmless():
    files = {"kept/1.json": saved(2, lived("a-1", 1, 0, 0, 1)), "kept/2.json": ""}
    assert hours(usage(saved(9, *QUEUES), files=files, history="kept"))["a"] == 1


def test_days_without_a_snapshot_are_a_gap():
    result = series(saved(24, lived("a-1", 1, 0, 0, 1)), saved(APRIL, *QUEUES), period="2026-03")
    assert "no snapshot from 2026-03-02 to 2026-04-01" in result["findings"][0]["message"]


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("notes.txt", "", "empty-input"),
        ("1.json", saved(1, cluster="other"), "invalid-value"),
        ("1.json", saved(1, unreadable={"Workload": "Forbidden."}), "incomplete-snapshot"),
        ("1.json", '{"kind": "Snap', "unreadable-input"),
    ],
)
def test_a_folder_that_cannot_be_trusted_is_an_error_that_names_the_place(name, content, code):
    result = usage(saved(9, *QUEUES, lived("a-1", 1, 0, 0)), files={f"kept/{name}": content}, history="kept")
    assert said(result) == [(code, "error")]
    assert "kept" in result["findings"][0]["subject"]


def test_the_forecast_takes_a_folder_too(tmp_path):
    (tmp_path / "1.json").write_text(json.dumps(saved(5, lived("a-deleted", 12, 0, 0, 2), lived("a-waits", 1, 1))))
    forecast = forecast_of(snapshot=[saved(9, *QUEUES, lived("a-kept", 12, 1, 2, 5))], history=str(tmp_path))
    assert figures(forecast, "a", "baseline", "finished", "gpu_hours", "wait_max") == (2, 60, HOUR)
    assert [one["workloads"] for one in forecast["findings"]] == [["Workload/lab/a-waits"]]


def test_a_forecast_of_a_live_cluster_counts_running_work_until_now(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", lambda: datetime(2026, 3, 1, 10, tzinfo=timezone.utc).timestamp())
    (tmp_path / "1.json").write_text(json.dumps(saved(1)))
    cluster = load_snapshot([*QUEUES, lived("a-runs", 1, 2, 2)], Files())[0]
    forecast = forecast_of(snapshot=None, seen={"objects": cluster.objects}, history=str(tmp_path))
    assert figures(forecast, "a", "baseline", "gpu_hours") == (8,)
