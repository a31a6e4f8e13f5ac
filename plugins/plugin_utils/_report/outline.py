"""What every report says, and what a short one leaves out. Nothing here is escaped yet."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ...module_utils._k8s.kinds import OWNER_LABEL
from ...module_utils._k8s.marks import GRADUAL_MOVE
from ...module_utils._k8s.quantity import value_of
from ...module_utils._k8s.wording import counted, listing
from ...module_utils._parts.steps import QUEUES, STEPS

Data = dict[str, Any]

VERDICTS = {
    "invalid": "Invalid",
    "refused": "Refused",
    "accepted": "Risks accepted",
    "unverified": "Unverified",
    "safe": "Safe",
}
SEVERITIES = {"error": "Errors", "risk": "Risks", "warning": "Warnings"}
SIGNS = {"create": "+", "update": "~", "replace": "-/+", "delete": "-"}
QUOTA_COLUMNS = {
    "nominal": "Nominal",
    "guaranteed": "Guaranteed",
    "reach": "Can reach",
    "used": "Used",
    "borrowed": "Borrowed",
}
EVICTION_REASONS = {
    "InClusterQueue": "for higher priority in the same queue",
    "InCohortReclamation": "to take back lent quota",
    "InCohortReclaimWhileBorrowing": "to borrow at a higher priority",
    "InCohortFairSharing": "for a fair share",
    "ClusterQueueStopped": "because its ClusterQueue is drained",
    "LocalQueueStopped": "because its LocalQueue is drained",
    "NodeFailures": "because it lost a node that could not be replaced",
}
LITERAL_DETAILS = ("at", "allow")  # to be copied, so they are set as code
_WORST_STATE_FIRST = ("pending", "ignored", "reserved", "admitted")
_WORST_ACTION_FIRST = ("delete", "replace", "update", "create")
# Control characters, and those that reorder or hide the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff]")
_PLAIN = re.compile(r"[\w./:@=+-]+")
_LONGEST_TEXT = 2000


class Limits(NamedTuple):
    """The most that a report shows one by one. It always counts the rest."""

    errors: int  # of one code
    findings: int  # of one code
    changes: int
    fields: int  # of one change
    workloads: int  # of one outcome; also its evictions
    steps: int  # of all what-ifs
    quota_rows: int


class FindingGroup(NamedTuple):
    code: str
    shown: list[Data]
    rest: list[Data]


class WorkloadLine(NamedTuple):
    key: str
    state: str  # as in the plan, or "stuck" for one that can never be admitted
    detail: str


def printable(value: object) -> str:
    """One line, with nothing that a terminal or a reader's eye would obey."""
    text = str(value)
    if len(text) > _LONGEST_TEXT:
        text = f"{text[:_LONGEST_TEXT]}..."
    return _UNPRINTABLE.sub(lambda match: " " if match[0] in "\n\t" else ascii(match[0])[1:-1], text)


def tally(names: Iterable[str], most: int = 5) -> str:
    return listing([f"{count:,} {name}" for name, count in Counter(names).most_common()], most)


def cluster_facts(plan: Data) -> list[str]:
    cluster = plan.get("cluster") or {}
    server = cluster.get("server")
    facts = [
        (f"Snapshot of {server}" if server else "Snapshot") if cluster.get("source") == "snapshot" else server,
        cluster.get("kueue_version") and f"Kueue {cluster['kueue_version']}",
        cluster.get("preemption_policy") and f"{cluster['preemption_policy']} preemption",
        plan.get("owner") and f"owner {plan['owner']}",
    ]
    return [fact for fact in facts if fact]


def findings_of(holder: Data, severity: str) -> list[Data]:
    return [finding for finding in holder.get("findings") or () if finding["severity"] == severity]


def finding_groups(findings: Iterable[Data], limits: Limits) -> list[FindingGroup]:
    """By code, so that a thousand of one kind cannot crowd out a single one of another. What blocks comes first."""
    by_code: dict[str, list[Data]] = {}
    for finding in sorted(findings, key=lambda finding: bool(finding.get("allowed") or finding.get("old"))):
        by_code.setdefault(finding["code"], []).append(finding)
    groups = []
    for code, alike in by_code.items():
        most = limits.errors if alike[0]["severity"] == "error" else _sample(len(alike), limits.findings)
        groups.append(FindingGroup(code, alike[:most], alike[most:]))
    return groups


def blocks(finding: Data) -> bool:
    return bool(finding["severity"] == "risk" and not finding.get("allowed"))


def allow_entry(finding: Data) -> str:
    return f"{finding['code']}:{finding['subject']}"


def unnamed_workloads(finding: Data, most: int = 5) -> str:
    """The workloads that a finding is about, unless its own words name them all."""
    keys = finding.get("workloads") or ()
    named = {finding["subject"], *finding.get("named_workloads", ())}
    return "" if named.issuperset(keys) else listing(keys, most)


def details_of(finding: Data, gated: bool, most_workloads: int = 5) -> dict[str, str]:
    """What follows a finding's message, by label. `gated` findings are those that `allow` can accept."""
    details = {
        "at": finding.get("place"),
        "affects": unnamed_workloads(finding, most_workloads),
        "remedy": finding.get("remedy"),
        "allow": allow_entry(finding) if gated and blocks(finding) else "",
    }
    return {label: text for label, text in details.items() if text}


def standing(finding: Data) -> str:
    return "allowed" if finding.get("allowed") else "there before this change" if finding.get("old") else ""


def rest_of_group(group: FindingGroup) -> str:
    workloads = {key for finding in group.rest for key in finding.get("workloads") or ()}
    affected = f", with {counted(len(workloads), 'workload')}" if workloads else ""
    if not group.shown:
        return f"{len(group.rest):,} of {group.code}{affected}"
    subjects = listing((finding["subject"] for finding in group.rest), 3)
    return f"{len(group.rest):,} more of {group.code}{affected}: {subjects}"


def changes_of(plan: Data) -> list[Data]:
    """Every write, in the order of writing."""
    steps = list(STEPS)
    others = [
        change | {"action": "update"} if change["action"] == "patch" else change
        for change in plan.get("installation_changes") or ()
    ]
    return sorted([*others, *(plan.get("changes") or ())], key=lambda change: steps.index(change.get("step", QUEUES)))


def changes_summary(changes: Sequence[Data]) -> str:
    counts = Counter(change["action"] for change in changes)
    return ", ".join(f"{counts[action]:,} to {action}" for action in SIGNS if counts[action]) or "none"


def change_name(change: Data) -> str:
    return "/".join(filter(None, (change["kind"], change.get("namespace"), change["name"])))


def chosen_changes(changes: Sequence[Data], limits: Limits) -> tuple[list[Data], list[tuple[str, str]]]:
    """Those to show, in the order of writing, and a line for the rest of each action. Each action gets a share."""
    seen: Counter[str] = Counter()
    ranks = []
    for position, change in enumerate(changes):
        seen[change["action"]] += 1
        ranks.append((seen[change["action"]], _WORST_ACTION_FIRST.index(change["action"]), position))
    chosen = {rank[-1] for rank in sorted(ranks)[: _sample(len(changes), limits.changes)]}
    rest: dict[str, list[str]] = {}
    for position, change in enumerate(changes):
        if position not in chosen:
            rest.setdefault(change["action"], []).append(change["kind"])
    lines = [(action, f"{len(kinds):,} more to {action}: {tally(kinds, 12)}") for action, kinds in rest.items()]
    return [changes[position] for position in sorted(chosen)], lines


def change_lines(changes: Sequence[Data], limits: Limits) -> Iterator[tuple[str, int, str]]:
    """The changes as Terraform would list them: the action, the depth and the text of each line."""
    shown, rest = chosen_changes(changes, limits)
    for change in shown:
        yield change["action"], 0, change_name(change)
        fields = [] if rest and change["action"] == "create" else telling_fields(change)
        for field in fields[: limits.fields]:
            before, after = field.get("before"), field.get("after")
            values = " -> ".join(value_text(value) for value in (before, after) if value is not None)
            action = "create" if before is None else "delete" if after is None else "update"
            yield action, 1, f"{field['path']}: {values}"
        if len(fields) > limits.fields:
            yield change["action"], 1, f"and {len(fields) - limits.fields:,} more fields"
    for action, line in rest:
        yield action, 0, line


def telling_fields(change: Data) -> list[Data]:
    """Every new object gets the owner's label, so only on an old one is that news."""
    fields = map(_without_record, change.get("fields") or ())
    return [field for field in fields if change["action"] != "create" or not field["path"].endswith(OWNER_LABEL)]


def _without_record(field: Data) -> Data:
    """That of a gradual move repeats the whole spec."""
    is_record = field["path"].endswith(GRADUAL_MOVE)
    return field | {side: "..." for side in ("before", "after") if is_record and field.get(side)}


def value_text(value: object) -> str:
    """In YAML's flow style, with quotes only where they are needed to see where a text ends."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {value_text(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(value_text, value)) + "]"
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)


def eviction_cause(eviction: Data) -> str:
    reason = eviction.get("reason") or ""
    cause = f"{EVICTION_REASONS[reason]} ({reason})" if reason in EVICTION_REASONS else f"({reason})"
    return ", losing ".join(filter(None, (cause, loss_of(eviction))))


def loss_of(harm: Data) -> str:
    gpus, hours = harm.get("gpus"), harm.get("gpu_hours")
    return counted(gpus, "GPU") + (f" and {hours:,.1f} GPU-hours" if hours else "") if gpus else ""


def whole_digest(plan: Data) -> str:
    """To be copied, so never cut short. Empty for a plan that cannot be approved."""
    digest = plan.get("digest") if plan["verdict"]["status"] != "invalid" else ""
    return re.sub(r"[^\w:.-]", "?", str(digest or ""), flags=re.ASCII)


def rest_of_evictions(evictions: Sequence[Data]) -> str:
    namespaces = (f"in {eviction['victim'].partition('/')[2].partition('/')[0]}" for eviction in evictions)
    return f"{counted(len(evictions), 'more eviction')}: {tally(namespaces)}"


def chosen_workloads(outcome: Data, limits: Limits) -> tuple[list[WorkloadLine], str]:
    """Those to show, and a line for the rest. When not all fit, those that do not run come first."""
    workloads = list((outcome.get("workloads") or {}).items())
    most = _sample(len(workloads), limits.workloads)
    if len(workloads) > most:
        workloads.sort(key=lambda entry: _WORST_STATE_FIRST.index(entry[1]["state"]))
    lines = []
    first_with: dict[str, str] = {}
    for key, workload in workloads[:most]:
        stuck = workload["state"] == "pending" and workload.get("permanent")
        detail = _workload_detail(workload)
        if workload["state"] == "pending" and first_with.setdefault(detail, key) != key:
            detail = f"For the same reason as {first_with[detail]}."
        lines.append(WorkloadLine(key, "stuck" if stuck else workload["state"], detail))
    rest = [workload["state"] for key, workload in workloads[most:]]
    return lines, f"{counted(len(rest), 'more workload')}: {tally(rest)}" if rest else ""


def _step_news(steps: Sequence[Data], before: Data) -> list[Data]:
    """Each step of a what-if with only the workloads that it changed, since an outcome repeats the earlier ones."""
    news = []
    for step in steps:
        now = step.get("workloads") or {}
        victims = {eviction["victim"] for eviction in step.get("evictions") or ()}
        changed = {key: entry for key, entry in now.items() if key in victims or _gist(before.get(key)) != _gist(entry)}
        news.append(step | {"workloads": changed})
        before = now
    return news


def chosen_what_ifs(plan: Data, limits: Limits) -> Iterator[tuple[str, list[Data], str]]:
    """The name of each what-if, the steps to show, and a line for the rest."""
    room = limits.steps
    for scenario in plan.get("what_if") or ():
        steps = _step_news(scenario["steps"], (plan.get("impact") or {}).get("workloads") or {})
        shown, rest = steps[:room], steps[room:]
        room -= len(shown)
        evictions = counted(sum(len(step.get("evictions") or ()) for step in rest), "eviction")
        findings = counted(sum(len(step.get("findings") or ()) for step in rest), "finding")
        line = f"{counted(len(rest), 'more step' if shown else 'step')}, with {evictions} and {findings}"
        yield scenario["name"], shown, line if rest else ""


def _workload_detail(workload: Data) -> str:
    if workload["state"] not in ("admitted", "reserved"):
        return " ".join(filter(None, (workload.get("message") or workload.get("reason"), workload.get("remedy"))))
    pod_sets = (workload.get("pod_sets") or {}).values()
    pods = counted(sum(pod_set["count"] for pod_set in pod_sets), "pod")
    flavors = sorted({flavor for pod_set in pod_sets for flavor in pod_set["flavors"].values()})
    waits = ", waiting for admission checks" if workload["state"] == "reserved" else ""
    placed = sum((Counter(pod_set.get("placement")) for pod_set in pod_sets), Counter[str]())
    where = f" ({listing([f'{count} in {domain}' for domain, count in placed.items()], 4)})" if placed else ""
    return f"{pods} in {workload['cluster_queue']}, on {' and '.join(flavors) or 'no flavor'}{where}{waits}"


def estimate_note(outcome: Data) -> str:
    if features := outcome.get("unmodelled"):
        return f"This is an estimate. Not modelled: {', '.join(features)}."
    return "This is an estimate." if outcome.get("estimate") else ""


def is_eventful(outcome: Data) -> bool:
    return any(outcome.get(key) for key in ("workloads", "evictions", "findings"))


def impact_of(plan: Data) -> Data | None:
    """Less the findings that the plan has too. None if there is nothing to say, as when nothing changes."""
    if not plan.get("impact"):
        return None
    known = set(map(allow_entry, plan.get("findings") or ()))
    impact: Data = plan["impact"] | {
        "findings": [finding for finding in plan["impact"].get("findings") or () if allow_entry(finding) not in known]
    }
    return impact if is_eventful(impact) or (changes_of(plan) and plan["verdict"]["status"] != "invalid") else None


def calm_impact(plan: Data) -> str:
    """An estimate must not read like a promise."""
    if estimate_note(plan["impact"]) or plan["verdict"]["status"] == "unverified":
        return "No eviction or admission was found in what could be read and modelled."
    return "No workload is evicted or admitted by this change."


def chosen_quota(rows: Sequence[Data], most: int) -> tuple[list[Data], str]:
    """The rows to show, in the plan's order, and a line for the rest. Cuts go first, then other changes, then use."""
    if len(rows) <= most:
        return list(rows), ""
    most = _sample(len(rows), most)
    ranked = sorted(range(len(rows)), key=lambda position: _dullness(rows[position]))
    rest = [rows[position] for position in ranked[most:]]
    queues = counted(len({row["cluster_queue"] for row in rest}), "queue")
    changed = sum(row["before"] != row["after"] for row in rest)
    line = f"{counted(len(rest), 'more row')} of {queues}, {f'{changed:,}' if changed else 'none'} of them changed"
    return [rows[position] for position in sorted(ranked[:most])], line


def quota_cell(row: Data, column: str) -> tuple[str, str]:
    """The value before, or nothing if it stays or the row is new, and the value after."""
    before, after = (row[side] and row[side][column] for side in ("before", "after"))
    return ("" if before in (None, after) else before), "gone" if after is None else after


def _sample(count: int, most: int) -> int:
    """Where there are far too many to show, a few give the idea as well as many."""
    return most if count <= 5 * most else -(-most // 3)


def _dullness(row: Data) -> tuple[bool, ...]:
    before, after = row["before"], row["after"]
    cut = before and (not after or value_of(after["guaranteed"]) < value_of(before["guaranteed"]))
    now = after or before
    return not cut, before == after, now["borrowed"] == "0", now["used"] == "0", "/" not in row["resource"]


def _gist(workload: Data | None) -> object:
    return workload and [workload.get(key) for key in ("state", "reason", "cluster_queue", "pod_sets")]
