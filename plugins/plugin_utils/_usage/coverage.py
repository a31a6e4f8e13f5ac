"""Which time a report is about, and whether its history evidently misses some of it."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from itertools import pairwise

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.wording import counted, option_text
from .._inputs.history.period import Period
from .._inputs.history.records import DAY, HISTORY_INCOMPLETE, SECOND
from .._inputs.history.stays import Ledger
from .period import Entry

KEEP_HISTORY = (
    f"Save a snapshot with {option_text('finished', 'true')} every hour or day, and give their folder as "
    f"{option_text('history')}."
)
_LONGEST_GAP = 2 * DAY  # between two snapshots
_LEAST_LEEWAY = DAY // 24  # so that hourly snapshots cover a period that has just begun
_MOST_UNSEEN = 0.05  # of the GPU-hours
_QUIET_SHARE = 10  # a tenth of a period, and at least a day, may well pass with no work
_LEAST_BUSY = 0.25  # of a period, however short: from a file's first work in it to its last


def extent_of(ledger: Ledger) -> Period:
    """From the first arrival to the last end or look. The ledger has some work."""
    start = min(stay.work.arrival for stay in ledger.stays)
    return Period(start, max(start + SECOND, *ledger.looks, *(stay.end for stay in ledger.stays)))


def gaps_in(
    ledger: Ledger, period: Period, asked_until: int, entries: Sequence[Entry], zone: tzinfo
) -> Iterator[Finding]:
    # Snapshots may miss a day at each end, but no more than a tenth of a period that somebody asked for.
    is_asked = period != extent_of(ledger) or asked_until != period.end
    leeway = min(DAY, max(_LEAST_LEEWAY, (asked_until - period.start) // _QUIET_SHARE)) if is_asked else DAY

    def day(moment: int) -> str:
        """With the time, where less than a day can be a gap."""
        return datetime.fromtimestamp(moment // SECOND, zone).strftime("%Y-%m-%d" + " %H:%M" * (leeway < DAY))

    def gap(message: str, remedy: str, workloads: tuple[str, ...] = ()) -> Finding:
        return Finding(HISTORY_INCOMPLETE, "warning", ledger.source or "history", message, remedy, workloads=workloads)

    if not ledger.looks:
        slack = max(DAY, (period.end - period.start) // _QUIET_SHARE)
        first, last = extent_of(ledger)
        is_brief = min(last, period.end) - max(first, period.start) < _LEAST_BUSY * (period.end - period.start)
        if is_brief or first > period.start + slack or last < period.end - slack:
            message = f"The file has work from {day(first)} to {day(last)} only, which does not cover the period."
            yield gap(
                f"{message} The GPU-hours may be too low.",
                f"Export the whole period, or shorten {option_text('period')}.",
            )
        return
    # Work that still runs says nothing about how long the cluster keeps what has finished.
    known_from = min([ledger.looks[0], *(stay.end for stay in ledger.stays if stay.finished)])
    if known_from > period.start + leeway:
        message = (
            f"The history has no work that finished before {day(known_from)}, so it does not cover the period. "
            "A finished Workload is deleted with its job. The GPU-hours are probably too low."
        )
        yield gap(message, KEEP_HISTORY)
    if asked_until > period.end + leeway:
        unit = "hours" if leeway < DAY else "days"
        message = f"The last snapshot is of {day(period.end)}, so the {unit} until {day(asked_until - 1)} are missing."
        yield gap(message, f"Give a later snapshot, or shorten {option_text('period')}.")
    within = (pair for pair in pairwise(ledger.looks) if pair[1] > period.start and pair[0] < period.end)
    if pauses := [f"{day(before)} to {day(after)}" for before, after in within if after - before > _LONGEST_GAP]:
        more = f", nor in {counted(len(pauses) - 1, 'later gap')}" if pauses[1:] else ""
        yield gap(f"There is no snapshot from {pauses[0]}{more}. Work that was deleted then is missing.", KEEP_HISTORY)
    if unended := _unended(ledger.looks, period, entries):
        message = (
            f"No snapshot shows the end of {counted(len(unended), 'workload')}. "
            "Each counts only until the last snapshot that has it."
        )
        remedy = (
            f"Save snapshots more often, and with {option_text('finished', 'true')}. Or keep finished jobs for longer."
        )
        yield gap(message, remedy, unended)


def _unended(looks: Sequence[int], period: Period, entries: Sequence[Entry]) -> tuple[str, ...]:
    """Those that vanished while they ran, if that can matter. A notebook or a server always ends in that way."""
    unseen: Counter[str] = Counter()
    for entry in entries:
        stay = entry.stay
        if not stay.finished and entry.charges and entry.charges[-1].end == stay.end < looks[-1]:
            until = min(looks[bisect_right(looks, stay.end)], period.end)
            unseen[stay.work.workload.key] += (until - stay.end) * entry.charges[-1].gpus
    return tuple(+unseen) if unseen.total() > _MOST_UNSEEN * sum(entry.gpu_time for entry in entries) else ()
