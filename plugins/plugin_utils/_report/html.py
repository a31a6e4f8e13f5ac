"""A plan as one self-contained page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from textwrap import shorten

from markupsafe import Markup, escape

from ...module_utils._k8s.wording import counted, listing, plural
from . import outline
from .outline import Data, Limits, WorkloadLine
from .page import banner, joined, note, page, pill, section, sentences, table, tag, tiles
from .quota_charts import Pool, cohort_section, pools_of, quota_section, step_usage
from .racks import step_racks, topology_section
from .timetable import timetable

_LIMITS = Limits(errors=500, findings=200, changes=300, fields=100, workloads=18, steps=200, quota_rows=0)
_MOST_UNFOLDED = 4  # findings of one code
_LONGEST_UNFOLDED = 260  # characters of a wait; of a longer one, half as many show
_VERDICT_TONES = {"invalid": "bad", "refused": "bad", "accepted": "warn", "unverified": "warn", "safe": "good"}
_ACTION_TONES = {"create": "good", "update": "warn", "replace": "bad", "delete": "bad"}
_STATE_TONES = {"admitted": "good", "reserved": "info", "pending": "warn", "stuck": "bad", "ignored": "quiet"}


def render_html(plan: Data) -> str:
    status, pools = plan["verdict"]["status"], pools_of(plan)
    verdict = outline.VERDICTS[status]
    head = banner(
        _VERDICT_TONES[status], "Kueue plan", verdict, plan["verdict"]["summary"], outline.cluster_facts(plan)
    )
    return page(
        f"Kueue plan: {verdict.lower()}",
        tag("div.top", head, tiles(_figures(plan))),
        finding_sections(plan),
        (section(title, tag("div.card", sentences(lines))) for title, lines in timetable(plan)),
        _impact(plan),
        (_what_if(name, steps, rest, pools) for name, steps, rest in outline.chosen_what_ifs(plan, _LIMITS)),
        topology_section(plan),
        quota_section(plan, pools),
        cohort_section(plan),
        section("Installation", (tag("p", line) for line in plan.get("notes") or ())),
        _changes(outline.changes_of(plan)),
        _footer(plan),
    )


def _figures(plan: Data) -> Iterator[tuple[str, str, str]]:
    errors, impact = outline.findings_of(plan, "error"), plan.get("impact") or {}
    figures = [
        ("info", len(outline.changes_of(plan)), "change", ""),
        ("bad", len(errors), "error", "") if errors else ("bad", len(outline.findings_of(plan, "risk")), "risk", ""),
        ("warn", len(outline.findings_of(plan, "warning")), "warning", ""),
        ("bad", len({eviction["victim"] for eviction in impact.get("evictions") or ()}), "eviction", " on apply"),
    ]
    for tone, count, noun, when in figures:
        # Where the plan could not see everything, a zero would be a promise.
        unknown = when and not count and plan["verdict"]["status"] in ("invalid", "unverified")
        yield tone if count else "quiet", "?" if unknown else f"{count:,}", plural(count, noun) + when


def finding_sections(result: Data) -> Iterator[Markup]:
    for severity, title in outline.SEVERITIES.items():
        yield section(title, _finding_cards(outline.findings_of(result, severity), gated=True))


def _finding_cards(findings: Sequence[Data], gated: bool) -> Iterator[Markup]:
    for group in outline.finding_groups(findings, _LIMITS):
        cards = [_finding(finding, gated) for finding in group.shown]
        yield from cards[:_MOST_UNFOLDED]
        if folded := group.shown[_MOST_UNFOLDED:] + group.rest:
            blocking = gated and outline.blocks(folded[0])
            title = outline.rest_of_group(group._replace(rest=folded))
            yield tag(
                f"details.card.more.{'bad' if blocking else 'quiet'}",
                tag("summary", title, blocking and (". To accept them all, allow ", tag("code", group.code))),
                cards[_MOST_UNFOLDED:],
                note(outline.rest_of_group(group) if group.rest else ""),
            )


def _finding(finding: Data, gated: bool) -> Markup:
    tone = "warn" if finding["severity"] == "warning" or finding.get("allowed") else "bad"
    details = (
        (tag("dt", label.capitalize()), tag("dd", tag("code", text) if label in outline.LITERAL_DETAILS else text))
        for label, text in outline.details_of(finding, gated, _LIMITS.workloads).items()
    )
    return tag(
        f"article.card.finding.{tone}",
        tag("h3", pill(tone, finding["code"]), finding["subject"], tag("small", outline.standing(finding))),
        tag("p", finding["message"]),
        tag("dl", details),
    )


def _impact(plan: Data) -> Markup:
    """A quiet impact needs no section: the figures at the top say as much."""
    impact = outline.impact_of(plan)
    if not impact or not (outline.is_eventful(impact) or outline.estimate_note(impact)):
        return Markup()
    calm = not outline.is_eventful(impact) and tag("p", outline.calm_impact(plan))
    return section("Impact", tag("div.card", calm, _outcome(impact)))


def _what_if(name: str, steps: list[Data], rest: str, pools: dict[Pool, list[Data]]) -> Markup:
    workloads = [workload for step in steps for workload in step["workloads"].values()]
    queues = {workload["cluster_queue"] for workload in workloads if workload.get("cluster_queue")}
    items = (
        tag(
            "li",
            tag(
                "div.step",
                tag(
                    "div",
                    tag("h3", step.get("step") or "step"),
                    not outline.is_eventful(step) and note("No other workload changes."),
                    _outcome(step),
                ),
                step_usage(step, pools, queues),
            ),
            step_racks(step),
        )
        for step in steps
    )
    return section(f"What if: {name}", tag("div.card", tag("ol.steps", items), note(rest, "warn")))


def _outcome(outcome: Data) -> Markup:
    evictions = outcome.get("evictions") or []
    more = evictions[_LIMITS.workloads :]
    workloads, rest = outline.chosen_workloads(outcome, _LIMITS)
    return joined(
        map(_eviction, evictions[: _LIMITS.workloads]),
        note(outline.rest_of_evictions(more) if more else "", "bad"),
        tag("ul.workloads", map(_workload, workloads)),
        note(rest),
        _finding_cards(outcome.get("findings") or (), gated=False),
        note(outline.estimate_note(outcome), "warn"),
    )


def _eviction(eviction: Data) -> Markup:
    reason = eviction.get("reason") or ""
    return tag(
        "div.eviction",
        _job("info", eviction["preemptor"]) if eviction.get("preemptor") else tag("div.job.quiet", tag("b", "Kueue")),
        tag(
            "div.arrow",
            tag("b", "evicts ", outline.EVICTION_REASONS.get(reason)),
            tag("i"),
            tag("small", ", ".join(filter(None, (reason, outline.loss_of(eviction))))),
        ),
        _job("bad", eviction["victim"]),
    )


def _job(tone: str, key: str) -> Markup:
    kind, *rest = key.split("/", 2)
    if len(rest) < 2:
        return tag(f"div.job.{tone}", tag("b", key))
    return tag(f"div.job.{tone}", tag("small", f"{kind} in {rest[0]}"), tag("b", rest[1]), title=key)


def _workload(line: WorkloadLine) -> Markup:
    detail = tag("p", line.detail)
    if line.state == "pending" and len(line.detail) > _LONGEST_UNFOLDED:
        start = shorten(line.detail, _LONGEST_UNFOLDED // 2, placeholder=" ...")
        detail = tag("details", tag("summary", start), detail)
    return tag("li", pill(_STATE_TONES[line.state], line.state), tag("div", line.key, detail))


def _changes(changes: Sequence[Data]) -> Markup:
    shown, rest = outline.chosen_changes(changes, _LIMITS)
    return section(
        "Changes",
        bool(shown) and tag("div.card.changes", map(_change, shown)),
        (note(line) for action, line in rest),
        aside=tag("small", f"{outline.changes_summary(changes)}, in the order of writing"),
    )


def _change(change: Data) -> Markup:
    fields = outline.telling_fields(change)
    title = (pill(_ACTION_TONES[change["action"]], change["action"]), outline.change_name(change))
    if not fields:
        return tag("div.change", title)
    rows = ((tag("code", field["path"]), _values(field)) for field in fields[: _LIMITS.fields])
    more = len(fields) - _LIMITS.fields
    return tag(
        "details",
        tag("summary.change", title, tag("small", counted(len(fields), "field"))),
        table([], rows, 2),
        note(counted(more, "more field") if more > 0 else ""),
        open="open" * (change["action"] != "create"),
    )


def _values(field: Data) -> Markup:
    before, after = field.get("before"), field.get("after")
    return tag(
        "code",
        before is not None and (tag("del", outline.value_text(before)), " \N{RIGHTWARDS ARROW} "),
        tag("ins", "removed" if after is None else outline.value_text(after)),
    )


def _footer(plan: Data) -> Markup:
    skipped = listing(plan.get("skipped") or (), _LIMITS.workloads)
    digest = outline.whole_digest(plan)
    return tag(
        "footer",
        skipped and tag("p", f"Skipped, as neither queues nor jobs: {skipped}"),
        digest and tag("p", "Digest ", tag("code", escape(digest))),
    )
