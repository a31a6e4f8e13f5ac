"""A plan as one self-contained page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from textwrap import shorten

from markupsafe import Markup, escape

from ....module_utils._k8s.wording import counted, listing, plural
from ..findings import HARM, WARNINGS, findings_of
from ..html import LIMITS, finding_cards, finding_sections
from ..outline import Data, cluster_facts, left_out
from ..page import banner, fold, joined, note, page, pill, prose, section, sentences, table, tag, tiles
from .changes import (
    OF_FIELDS,
    changes_of,
    changes_summary,
    chosen_changes,
    chosen_fields,
    names_of,
    telling_fields,
    value_text,
)
from .evictions import (
    EVICTION_REASONS,
    by_cause,
    chosen_evictions,
    evictions_of,
    evictions_title,
    loss_of,
    rest_of_evictions,
    threatened_by,
)
from .outcomes import (
    WorkloadLine,
    calm_impact,
    chosen_what_ifs,
    chosen_workloads,
    estimate_note,
    impact_of,
    is_eventful,
    rest_of_workloads,
)
from .quota_charts import Pool, cohort_section, pools_of, quota_section, step_usage
from .racks import step_racks, topology_section
from .timetable import timetable
from .verdict import VERDICTS, whole_digest

_LONGEST_UNFOLDED = 260  # characters of a wait; of a longer one, half as many show
_MOST_FOLDED = 500  # of changes, evictions or workloads
_VERDICT_TONES = {"invalid": "bad", "refused": "bad", "accepted": "warn", "unverified": "warn", "safe": "good"}
_ACTION_TONES = {"create": "good", "update": "warn", "replace": "bad", "delete": "bad"}
_STATE_TONES = {"admitted": "good", "reserved": "info", "pending": "warn", "stuck": "bad", "ignored": "quiet"}


def render_html(plan: Data) -> str:
    status, pools = plan["verdict"]["status"], pools_of(plan)
    verdict, evictions = VERDICTS[status], evictions_of(plan)
    lists = [("Installation", plan.get("notes")), *timetable(plan)]
    head = banner(_VERDICT_TONES[status], "Kueue plan", verdict, plan["verdict"]["summary"], cluster_facts(plan))
    return page(
        f"Kueue plan: {verdict.lower()}",
        tag("div.top", head, tiles(_figures(plan))),
        finding_sections(plan, HARM),
        section(evictions_title(plan), bool(evictions) and tag("div.card", _evictions(evictions))),
        _changes(changes_of(plan)),
        (section(title, tag("div.card", sentences(lines))) for title, lines in lists if lines),
        finding_sections(plan, WARNINGS),
        _impact(plan),
        (_what_if(name, steps, rest, pools) for name, steps, rest in chosen_what_ifs(plan, LIMITS)),
        topology_section(plan),
        quota_section(plan, pools),
        cohort_section(plan),
        _footer(plan),
    )


def _figures(plan: Data) -> Iterator[tuple[str, str, str]]:
    errors, victims = findings_of(plan, "error"), {eviction["victim"] for eviction in evictions_of(plan)}
    threatened = threatened_by(plan) | victims
    figures = [
        ("bad", len(errors), "error", "") if errors else ("bad", len(findings_of(plan, "risk")), "risk", ""),
        ("bad", len(threatened), "eviction" if threatened == victims else "possible eviction", " on apply"),
        ("info", len(changes_of(plan)), "change", ""),
        ("warn", len(findings_of(plan, "warning")), "warning", ""),
    ]
    for tone, count, noun, when in figures:
        # Where the plan could not see everything, a zero would be a promise.
        unknown = when and not count and plan["verdict"]["status"] in ("invalid", "unverified")
        yield tone if count else "quiet", "?" if unknown else f"{count:,}", plural(count, noun) + when


def _impact(plan: Data) -> Markup:
    """A quiet impact needs no section: the figures at the top say as much."""
    impact = impact_of(plan)
    if not impact or not (is_eventful(impact) or estimate_note(impact)):
        return Markup()
    calm = not is_eventful(impact) and tag("p", calm_impact(plan))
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
                    not is_eventful(step) and note("No other workload changes."),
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
    workloads, rest = chosen_workloads(outcome, LIMITS)
    return joined(
        _evictions(outcome.get("evictions") or []),
        tag("ul.workloads", map(_workload, workloads)),
        fold(
            rest_of_workloads(rest),
            bool(rest) and tag("ul.workloads", map(_workload, rest[:_MOST_FOLDED])),
            note(left_out(rest_of_workloads(rest[_MOST_FOLDED:]))),
        ),
        finding_cards(outcome.get("findings") or (), gated=False),
        note(estimate_note(outcome), "warn"),
    )


def _evictions(evictions: list[Data]) -> Markup:
    groups, rest = chosen_evictions(evictions, LIMITS.workloads)
    folded, beyond = rest[:_MOST_FOLDED], rest[_MOST_FOLDED:]
    return joined(
        map(_eviction, groups),
        fold(
            rest_of_evictions(rest),
            map(_eviction, by_cause(folded)),
            note(left_out(f"{len(beyond):,} of them are not drawn") if beyond else ""),
        ),
    )


def _eviction(alike: list[Data]) -> Markup:
    preemptor, reason = alike[0].get("preemptor"), alike[0].get("reason") or ""
    return tag(
        "div.eviction",
        _job("info", preemptor) if preemptor else tag("div.job.quiet", tag("b", "Kueue")),
        tag("div.arrow", tag("b", "evicts ", EVICTION_REASONS.get(reason)), tag("i"), tag("small", reason)),
        tag("div.victims", (_job("bad", eviction["victim"], loss_of(eviction)) for eviction in alike)),
    )


def _job(tone: str, key: str, loss: str = "") -> Markup:
    kind, *rest = key.split("/", 2)
    name = (tag("small", f"{kind} in {rest[0]}"), tag("b", rest[1])) if len(rest) == 2 else tag("b", key)
    return tag(f"div.job.{tone}", name, loss and tag("small", f"loses {loss}"), title=key)


def _workload(line: WorkloadLine) -> Markup:
    detail = tag("p", prose(line.detail))
    if line.state == "pending" and len(line.detail) > _LONGEST_UNFOLDED:
        start = shorten(line.detail, _LONGEST_UNFOLDED // 2, placeholder=" ...")
        detail = tag("details", tag("summary", prose(start)), detail)
    return tag("li", pill(_STATE_TONES[line.state], line.state), tag("div", line.key, detail))


def _changes(changes: Sequence[Data]) -> Markup:
    shown, rest = chosen_changes(changes, LIMITS)
    singly = [[change] for change in changes[:_MOST_FOLDED]] if len(changes) > LIMITS.changes else []
    beyond = changes[_MOST_FOLDED:]
    return section(
        "Changes",
        bool(shown) and tag("div.card.changes", map(_change, shown)),
        (note(line) for action, line in rest),
        fold(
            f"The {len(changes):,} changes one by one",
            bool(singly) and tag("div.card.changes", map(_change, singly)),
            note(left_out(counted(len(beyond), "more change")) if beyond else ""),
        ),
        aside=tag("small", f"{changes_summary(changes)}, in the order of writing"),
    )


def _change(alike: Sequence[Data]) -> Markup:
    change = alike[0]
    fields = [] if alike[1:] and change["action"] not in OF_FIELDS else telling_fields(change)
    action, names = pill(_ACTION_TONES[change["action"]], change["action"]), names_of(alike, LIMITS)
    if not fields:
        return tag("div.change", action, tag("span", names))
    rows = ((tag("code", field["path"]), _values(field)) for field in chosen_fields(fields, LIMITS))
    more = len(fields) - LIMITS.fields
    return tag(
        "details",
        tag("summary.change", action, tag("span", names, tag("small", counted(len(fields), "field")))),
        table([], rows, 2),
        note(left_out(counted(more, "more field")) if more > 0 else ""),
        open="open" * (change["action"] != "create"),
    )


def _values(field: Data) -> Markup:
    before, after = field.get("before"), field.get("after")
    return tag(
        "code",
        before is not None and (tag("del", value_text(before)), " \N{RIGHTWARDS ARROW} "),
        tag("ins", "removed" if after is None else value_text(after)),
    )


def _footer(plan: Data) -> Markup:
    skipped = listing(plan.get("skipped") or (), LIMITS.workloads)
    digest = whole_digest(plan)
    return tag(
        "footer",
        skipped and tag("p", f"Skipped, as neither queues nor jobs: {skipped}"),
        digest and tag("p", "Digest ", tag("code", escape(digest))),
    )
