"""The history and the period of usage_info. Here the forecast is put to work for the search for a better split."""

from __future__ import annotations

from dataclasses import replace
from datetime import timezone

from ...module_utils._k8s.capacity import GPU_RESOURCES
from ...module_utils._k8s.finding import Finding, errors_in
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.wording import counted, listing, moment_text, option_text
from ...module_utils._kueue.validation.problems import INVALID, InputError
from ...module_utils._kueue.workload_objects import is_finished
from .._forecast.sides import Destination, Side
from .._forecast.trials import Trials
from .._inputs.files.locating import Files
from .._inputs.history.csv_file import load_history, zone_named
from .._inputs.history.period import ALL, Period, period_of
from .._inputs.history.records import HISTORY_INCOMPLETE, SECOND, History
from .._inputs.history.snapshot_series import seen_ledger
from .._inputs.history.stays import Ledger, Stay, ledger_of_file
from .._usage.coverage import KEEP_HISTORY, extent_of
from .._usage.resources import demand_of
from .._usage.suggestion import no_suggestion, suggestion_of
from .._usage.usage import Past, Request
from .arguments import entries_of
from .forecasting import is_of_cluster, spelling_of

_OF_PERIOD = (
    "Work that crosses an end of the period counts with its part inside. A wait is all the time that a workload has "
    "spent in the queue, and belongs to the period in which it arrived."
)
_OF_TRIALS = (
    "The forecast replays the period's work on an idle cluster, with today's policies. Only quota holds work back "
    "there, so its waits differ from the real ones."
)


def asks_for_past(options: Obj) -> bool:
    return options["period"] is not None or options["history"] is not None


def past_of(options: Obj, request: Request, files: Files, now: int, live: bool) -> tuple[Past | None, list[Finding]]:
    """None unless a history or a period is given, or a snapshot was saved with its finished Workloads."""
    world = request.world
    zone, errors = zone_named(options["time_zone"] or "")
    if errors or not (asks_for_past(options) or any(map(is_finished, world.snapshot.of("Workload").values()))):
        return None, errors
    try:
        asked = period_of(ALL if options["period"] is None else str(options["period"]), zone or timezone.utc, now)
    except InputError as error:
        return None, [error.finding("period")]
    ledger = _ledger(options, request, files, now if live else 0)
    if errors := errors_in(ledger.findings) or _unfit(ledger, asked):
        return None, errors
    if asked and asked.start < now * SECOND < asked.end:  # the days to come would count as idle
        asked = asked._replace(end=now * SECOND)
    period = asked or extent_of(ledger)
    if ledger.looks and period.end > ledger.looks[-1] and asked:
        period = period._replace(end=ledger.looks[-1])
        ledger.assumptions.insert(0, f"The period ends with the history, at {moment_text(period.end // SECOND)}.")
    side = Side(world.snapshot, world.installation, request.names)
    _route(ledger, side, period)
    ledger.assumptions.append(_OF_PERIOD)
    past = Past(ledger, period, (asked or period).end, zone or timezone.utc)
    return _with_forecast(past, side, request, options) if options["suggest"] else past, []


def _ledger(options: Obj, request: Request, files: Files, now: int) -> Ledger:
    name, world = options["history"], request.world
    if is_of_cluster(options, files):
        return seen_ledger(name, files, world.snapshot, world.installation, now)
    given = entries_of(options["gpu_resources"])
    column = next(iter(given or [one for one in GPU_RESOURCES if one in request.resources]), GPU_RESOURCES[0])
    return ledger_of_file(load_history(name, files, replace(spelling_of(options, column), with_starts=True)))


def _unfit(ledger: Ledger, asked: Period | None) -> list[Finding]:
    if not ledger.stays:
        remedy = f"{KEEP_HISTORY} Or give a CSV file."
        return [
            Finding(
                "empty-input", "error", "history", "There are no Workloads, so there is no history.", remedy, "history"
            )
        ]
    if asked and not ledger.dated:
        message = "The arrivals in the history are no dates, so it cannot be cut to a period."
        return [
            Finding(INVALID, "error", "period", message, f"Give dates, or leave {option_text('period')} out.", "period")
        ]
    if asked and ledger.looks and asked.start >= ledger.looks[-1]:
        message = f"The period begins after the history ends, at {moment_text(ledger.looks[-1] // SECOND)}."
        return [Finding(INVALID, "error", "period", message, "Give an earlier period, or a later snapshot.", "period")]
    return []


def _route(ledger: Ledger, side: Side, period: Period) -> None:
    """Gives each stay its ClusterQueue. A team that has none today keeps its hours, under the name that it had."""
    lost: dict[Destination, list[str]] = {}
    for at, stay in enumerate(ledger.stays):
        work, destination = stay.work, Destination.of(stay.work)
        addresses = [(destination.namespace, destination.queue)] if ledger.looks else side.addresses(destination)
        if len(addresses) == 1 and addresses[0] in side.queues:
            workload = replace(work.workload, namespace=addresses[0][0], local_queue=addresses[0][1])
            queue = stay.cluster_queue or side.queues[addresses[0]]
            ledger.stays[at] = stay._replace(work=work._replace(workload=workload), cluster_queue=queue)
        elif not ledger.looks and _is_in(stay, period):
            lost.setdefault(destination, []).append(work.workload.key)
    if lost:
        keys = tuple(key for its in lost.values() for key in its)
        message = (
            f"No single queue of today's takes the work for {listing(lost, 3)} ({counted(len(keys), 'workload')}). "
            "Its GPU-hours count under the name in the file, and the forecast leaves it out."
        )
        remedy = (
            "Correct the name, give the namespace and the queue in columns, or give the "
            f"{option_text('layout')} that names the team."
        )
        ledger.findings.append(Finding(HISTORY_INCOMPLETE, "warning", ledger.source, message, remedy))


def _is_in(stay: Stay, period: Period) -> bool:
    return stay.work.arrival < period.end and (stay.end > period.start or stay.work.arrival >= period.start)


def _with_forecast(past: Past, side: Side, request: Request, options: Obj) -> Past:
    ledger = past.ledger
    stays = [stay for stay in ledger.stays if stay.spans and _is_in(stay, past.period) and _has_its_queue(stay, side)]
    if not stays:
        return replace(past, suggestion=no_suggestion("No split is suggested: no work of today's queues ran."))
    history = History("" if ledger.looks else ledger.source, [stay.work for stay in stays])
    trials = Trials(side, history, request.resources, options["time_limit"])
    if trials.findings:
        return replace(past, suggestion=no_suggestion(f"No split is suggested. {trials.findings[0].message}"))
    today = trials.under({})
    if today is None:
        why = f"the forecast needs more than the {options['time_limit']:,} seconds of {option_text('time_limit')}"
        return replace(past, suggestion=no_suggestion(f"No split is suggested: {why}."))
    ledger.assumptions.append(_OF_TRIALS)
    if simulated := not ledger.looks and all(stay.wait is None for stay in ledger.stays):
        waits = {stay.work.workload.key: wait for stay, wait in zip(stays, today.waits, strict=True)}
        ledger.stays = [stay._replace(wait=waits.get(stay.work.workload.key)) for stay in ledger.stays]
    suggestion = suggestion_of(side.world, request.names, stays, request.resources, today, trials.under)
    unstarted = (stay for stay in ledger.stays if not stay.spans and _is_in(stay, past.period))
    if left_out := sum(bool(demand_of(side.world, "", stay.work.workload, request.resources)) for stay in unstarted):
        suggestion["doubts"].append(f"it leaves out {counted(left_out, 'workload')} that never started")
    return replace(past, simulated_waits=simulated, suggestion=suggestion)


def _has_its_queue(stay: Stay, side: Side) -> bool:
    queue = side.queues.get((stay.work.workload.namespace, stay.work.workload.local_queue))
    return queue == stay.cluster_queue and queue in side.world.queue_specs
