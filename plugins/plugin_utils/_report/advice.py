"""Advice for the terminal, in Markdown, and as a page."""

from __future__ import annotations

from collections.abc import Iterator

from markupsafe import Markup

from ...module_utils._k8s.wording import listing
from . import html, markdown, text
from .outline import Data, Limits, cluster_facts, printable, tally
from .page import banner, page, section, sentences, tag
from .plan.outcomes import eviction_cause, loss_of, rest_of_evictions

_TITLES = {"advised": "Advice", "impossible": "Not possible", "not_found": "Nothing found", "invalid": "Invalid"}
_LIMITS = Limits(errors=20, findings=3, changes=0, fields=0, workloads=0, steps=0, quota_rows=0)
_MOST_EVICTIONS, _MOST_DIFF_LINES, _MOST_WARNINGS = 8, 60, 3
_Part = tuple[str, list[str], list[str]]  # a title, sentences, and the lines of a diff


def render_text(advice: Data, paint: text.Paint) -> str:
    status = advice["verdict"]["status"]
    role = "ok" if status == "advised" else "error"
    head = text.verdict_lines(advice, _TITLES[status], role, cluster_facts(advice), paint)
    roles = {"+": "add", "-": "remove"}
    parts = (
        [
            *text.bullets(title, said, paint),
            *(f"    {paint(one, roles[one[0]]) if one[:1] in roles else one}" for one in diff),
        ]
        for title, said, diff in _parts(advice)
    )
    return text.paragraphs(head, *parts)


def render_markdown(advice: Data) -> str:
    status = advice["verdict"]["status"]
    alert = "TIP" if status == "advised" else "CAUTION"
    blocks = [*markdown.verdict_blocks(advice, f"Kueue: {_TITLES[status].lower()}", alert, cluster_facts(advice))]
    blocks += markdown.finding_blocks(advice, _LIMITS)
    for title, said, diff in _parts(advice):
        blocks += [f"### {markdown.prose(title)}", "\n".join(f"- {markdown.prose(one)}" for one in said)]
        # Longer than any run of backticks that a line could hold.
        fence = "`" * max([3, *(one.count("`") + 1 for one in diff)])
        blocks += ["\n".join([f"{fence}diff", *diff, fence])] if diff else []
    return markdown.document(blocks)


def render_html(advice: Data) -> str:
    status, summary = advice["verdict"]["status"], advice["verdict"]["summary"]
    head = banner(
        "good" if status == "advised" else "bad",
        "Kueue advice",
        _TITLES[status],
        summary,
        cluster_facts(advice),
    )
    cards = (section(title, tag("div.card", sentences(said), _diff(diff))) for title, said, diff in _parts(advice))
    return page(f"Kueue: {_TITLES[status].lower()}", head, html.finding_sections(advice), cards)


def _diff(lines: list[str]) -> Markup:
    tones = {"+": ".added", "-": ".removed"}
    return tag("pre.diff", (tag(f"span{tones.get(one[:1], '')}", one) for one in lines)) if lines else Markup()


def _parts(advice: Data) -> Iterator[_Part]:
    if advice["obstacles"]:
        yield (
            "What is in the way",
            [f"{one['subject']}: {one['message']} {one['remedy']}" for one in advice["obstacles"]],
            [],
        )
    for number, option in enumerate(advice["options"], 1):
        lines = [printable(line.rstrip("\r")) for line in option["diff"].split("\n")[2:-1]]
        rest = [f"... and {len(lines) - _MOST_DIFF_LINES:,} more lines"] if lines[_MOST_DIFF_LINES:] else []
        yield f"Option {number}", list(_sentences(option)), lines[:_MOST_DIFF_LINES] + rest
    if advice["wait_for"]:
        yield "Or change nothing", [f"The goals are met {_once(advice['wait_for'])}."], []
    if advice["notes"]:
        yield "What else could help", advice["notes"], []


def _sentences(option: Data) -> Iterator[str]:
    harm = option["harm"]
    yield option["summary"]
    for one in harm["evictions"][:_MOST_EVICTIONS]:
        yield f"Evicts {one['victim']} {eviction_cause(one)}."
    if len(harm["evictions"]) > 1:
        if more := harm["evictions"][_MOST_EVICTIONS:]:
            yield f"And {rest_of_evictions(more)}."
        yield f"In all it loses {loss_of(harm) or 'no GPU'}."
    if not harm["evictions"]:
        yield "Evicts nothing."
    if harm["may_also_evict"]:
        yield f"Depending on timing, Kueue may evict {listing(harm['may_also_evict'])}."
    if option["wait_for"]:
        yield f"With `pace: gradual` it evicts nothing, and meets the goals {_once(option['wait_for'])}."
    yield from option["notes"]
    if option["verdict"]["status"] == "unverified":
        yield option["verdict"]["summary"]
    others = [
        one for one in option["findings"] if one["code"] not in ("evicts-running-work", "admitted-between-writes")
    ]
    yield from (f"{one['code']}: {one['message']}" for one in others[:_MOST_WARNINGS])
    if others[_MOST_WARNINGS:]:
        yield f"Its plan also has {tally(one['code'] for one in others[_MOST_WARNINGS:])}."
    at_once, gradual = option["allow"], option["allow_if_gradual"]
    if at_once:
        yield f"To apply it {'at either pace' if at_once == gradual else 'at once'}, allow {listing(at_once, 10)}."
    if gradual and gradual != at_once:
        yield f"To apply it with `pace: gradual`, allow {listing(gradual, 10)}."


def _once(keys: list[str]) -> str:
    return f"once {listing(keys, 10)} {'has' if len(keys) == 1 else 'have'} ended"
