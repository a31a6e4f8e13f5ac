"""A diagnosis for the terminal, in Markdown, and as a page."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from ...module_utils._k8s.wording import counted, listing, plural
from . import html, markdown, text
from .findings import findings_of, surely_shown
from .outline import Data, Limits, cluster_facts, left_out, tally
from .page import banner, fold, joined, note, page, pill, prose, section, table, tag, tiles

_VERDICT_ROLES = {"broken": "error", "incomplete": "warn", "healthy": "ok"}
_VERDICT_ALERTS = {"broken": "CAUTION", "incomplete": "IMPORTANT", "healthy": "TIP"}
_VERDICT_TONES = {"broken": "bad", "incomplete": "warn", "healthy": "good"}
# Worst first. A check with any other status found nothing.
_STATUS_ROLES = {"broken": "error", "unreadable": "warn", "warning": "warn", "ignored": "changed"}
_STATUS_TONES = {"broken": "bad", "unreadable": "warn", "warning": "warn", "ignored": "info", "healthy": "good"}
_QUIET_STATUSES = {"none": "nothing to check"}
_STATUS_WIDTH = len("nothing to check  ")
_LIMITS = Limits(errors=20, findings=4)
_MOST_OF_A_REASON, _MOST_FOLDED_WAITS = 2, 200


class _Waits(NamedTuple):
    """The rows of one reason."""

    reason: str
    shown: list[Data]
    rest: list[Data]


def render_diagnosis(diagnosis: Data, paint: text.Paint) -> str:
    status = diagnosis["verdict"]["status"]
    return text.paragraphs(
        text.verdict_lines(diagnosis, status, _VERDICT_ROLES[status], cluster_facts(diagnosis), paint),
        *text.finding_sections(diagnosis, paint),
        _waiting_lines(diagnosis, paint),
        _check_lines(diagnosis["checks"], paint),
    )


def _waiting_lines(diagnosis: Data, paint: text.Paint) -> Iterator[str]:
    if diagnosis["waiting"]:
        yield paint(_waiting_title(diagnosis), "title")
    for waits in _waits_of(diagnosis):
        for row in waits.shown:
            yield from (paint(line, "changed") for line in text.wrapped(f"{_names(row)}: {waits.reason}", 2))
            yield from (line for sentence in _explanation(row) for line in text.wrapped(sentence, 4))
        yield from text.wrapped(left_out(_rest_of_waits(waits)), 2)


def _check_lines(checks: list[Data], paint: text.Paint) -> Iterator[str]:
    yield paint("Checks", "title")
    for check in _troubled(checks):
        lines = text.wrapped(_check_text(check), 2, check["status"].ljust(_STATUS_WIDTH))
        yield from (paint(line, _STATUS_ROLES[check["status"]]) for line in lines)
    for status, alike in _untroubled(checks).items():
        names = ", ".join(check["name"] for check in alike)
        for line in text.wrapped(names, 2, _status_text(status).ljust(_STATUS_WIDTH)):
            yield paint(line, "ok") if status == "healthy" else line


def render_markdown(diagnosis: Data) -> str:
    status, checks = diagnosis["verdict"]["status"], diagnosis["checks"]
    title, facts = f"Kueue doctor: {status}", cluster_facts(diagnosis)
    untroubled = [check for alike in _untroubled(checks).values() for check in alike]
    ignored = markdown.finding_items(diagnosis["ignored"], _LIMITS, gated=False)
    return markdown.document(
        [
            *markdown.verdict_blocks(diagnosis, title, _VERDICT_ALERTS[status], facts),
            *markdown.finding_blocks(diagnosis, _LIMITS),
            f"### {_waiting_title(diagnosis)}" if diagnosis["waiting"] else "",
            "\n".join(_waiting_items(diagnosis)),
            "### Checks",
            _check_items(_troubled(checks)),
            markdown.fold(_untroubled_title(untroubled), [_check_items(untroubled)]),
            markdown.fold(counted(len(diagnosis["ignored"]), "ignored finding"), ["\n".join(ignored)]),
        ]
    )


def _waiting_items(diagnosis: Data) -> Iterator[str]:
    for waits in _waits_of(diagnosis):
        for row in waits.shown:
            yield f"- **{markdown.prose(waits.reason)}** {markdown.prose(_names(row))}"
            yield from (f"  - {markdown.prose(sentence)}" for sentence in _explanation(row))
        if waits.rest:
            yield f"- {markdown.prose(left_out(_rest_of_waits(waits)))}"


def _check_items(checks: list[Data]) -> str:
    return "\n".join(f"- **{_status_text(one['status'])}** {markdown.prose(_check_text(one))}" for one in checks)


def render_html(diagnosis: Data) -> str:
    status, summary, checks = diagnosis["verdict"]["status"], diagnosis["verdict"]["summary"], diagnosis["checks"]
    head = banner(_VERDICT_TONES[status], "Kueue doctor", status.capitalize(), summary, cluster_facts(diagnosis))
    untroubled = [check for alike in _untroubled(checks).values() for check in alike]
    ignored = html.finding_cards(diagnosis["ignored"], gated=False)
    return page(
        f"Kueue doctor: {status}",
        tag("div.top", head, tiles(_figures(diagnosis))),
        html.finding_sections(diagnosis),
        section(_waiting_title(diagnosis), map(_waiting_card, _waits_of(diagnosis))),
        section(
            "Checks",
            _check_card(_troubled(checks)),
            fold(_untroubled_title(untroubled), _check_card(untroubled)),
            fold(counted(len(diagnosis["ignored"]), "ignored finding"), ignored),
        ),
    )


def _figures(diagnosis: Data) -> Iterator[tuple[str, str, str]]:
    statuses = {check["name"]: check["status"] for check in diagnosis["checks"]}
    figures = [
        ("bad", len(findings_of(diagnosis, "error")), "error", ""),
        ("warn", len(findings_of(diagnosis, "warning")), "warning", ""),
        ("info", sum(row["count"] for row in diagnosis["waiting"]), "workload", " waiting"),
        ("warn", list(statuses.values()).count("unreadable"), "check", " not made"),
    ]
    for tone, count, noun, rest in figures:
        is_unknown = noun == "workload" and not count and statuses.get("workloads") == "unreadable"
        yield tone if count else "quiet", "?" if is_unknown else f"{count:,}", plural(count, noun) + rest


def _waiting_card(waits: _Waits) -> Markup:
    def entries(rows: list[Data]) -> Iterator[Markup]:
        for row in rows:
            names = tag("b", _names(row, html.LIMITS.workloads // 3))
            yield tag(
                "div.wait", names, tag("small", row["queue"]), (tag("p", prose(one)) for one in _explanation(row))
            )

    beyond = waits._replace(rest=waits.rest[_MOST_FOLDED_WAITS:])
    return tag(
        "div.card",
        tag("h3", pill("bad" if waits.shown[0]["permanent"] else "warn", waits.reason)),
        entries(waits.shown),
        fold(_rest_of_waits(waits), entries(waits.rest[:_MOST_FOLDED_WAITS]), note(left_out(_rest_of_waits(beyond)))),
    )


def _check_card(checks: list[Data]) -> Markup:
    rows = [
        (pill(_STATUS_TONES.get(one["status"], "quiet"), _status_text(one["status"])), prose(_check_text(one)))
        for one in checks
    ]
    return joined(bool(rows) and tag("div.card.checks", table([], rows, 2)))


def _waits_of(diagnosis: Data) -> Iterator[_Waits]:
    """By reason, so that a common one cannot crowd out a rare one. What cannot end by itself comes first."""
    hopeless = [one for one in surely_shown(diagnosis["findings"]) if one["code"] == "never-admitted"]
    # Such a finding gives the cause of its first workload.
    explained = {key for one in hopeless for key in one.get("workloads", ())[:1]}
    by_reason: dict[tuple[str, bool], list[Data]] = {}
    for row in sorted(diagnosis["waiting"], key=lambda row: not row["permanent"]):
        if not explained.isdisjoint(row["workloads"]):
            row = row | {"message": f"See never-admitted of {row['queue']}, above.", "remedy": ""}
        by_reason.setdefault((row["reason"], row["permanent"]), []).append(row)
    for (reason, _permanent), rows in by_reason.items():
        most = len(rows) if len(rows) <= _MOST_OF_A_REASON + 1 else _MOST_OF_A_REASON
        yield _Waits(reason, rows[:most], rows[most:])


def _waiting_title(diagnosis: Data) -> str:
    return f"Waiting ({sum(row['count'] for row in diagnosis['waiting']):,})"


def _names(row: Data, most: int = 2) -> str:
    return listing(row["workloads"], most)


def _explanation(row: Data) -> list[str]:
    said = row.get("kueue_message") and f"Kueue says: {row['kueue_message']}"
    return [sentence for sentence in (row["message"], said, row["remedy"]) if sentence]


def _rest_of_waits(waits: _Waits) -> str:
    queues = [f"in {row['queue']}" for row in waits.rest for _key in row["workloads"]]
    return f"{counted(len(queues), 'more workload')} with {waits.reason}: {tally(queues, 3)}" if queues else ""


def _troubled(checks: list[Data]) -> list[Data]:
    """Those that could not be made share a row."""
    unread = ", ".join(check["name"] for check in checks if check["status"] == "unreadable")
    rows = [check for check in checks if check["status"] != "unreadable"]
    rows += [{"status": "unreadable", "name": unread}] if unread else []
    return [row for status in _STATUS_ROLES for row in rows if row["status"] == status]


def _untroubled(checks: list[Data]) -> dict[str, list[Data]]:
    by_status: dict[str, list[Data]] = {}
    for check in sorted(checks, key=lambda check: check["status"] != "healthy"):
        if check["status"] not in _STATUS_ROLES:
            by_status.setdefault(check["status"], []).append(check)
    return by_status


def _untroubled_title(checks: list[Data]) -> str:
    return f"{counted(len(checks), 'check')} with no finding"


def _status_text(status: str) -> str:
    return _QUIET_STATUSES.get(status, status.replace("_", " "))


def _check_text(check: Data) -> str:
    """Why something could not be read is among the findings."""
    return str(check["name"]) if check["status"] == "unreadable" else f"{check['name']}: {check['detail']}"
