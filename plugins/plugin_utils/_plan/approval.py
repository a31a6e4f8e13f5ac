"""What a plan asks to have approved, and whether an approved digest covers its writes and its harm."""

from __future__ import annotations

import hashlib
import json
import math
from base64 import urlsafe_b64encode
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ...module_utils._k8s.change import FOLLOWS_THE_CLUSTER, Change
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.wording import listing
from .digests import GOAL_LENGTH, INSTALLATION, MARK_LENGTH, QUEUES, RISK_LENGTH, Approval, Goal
from .harm import HOUR, Loss

_EVICTS = "evicts-running-work"
_LESSER = ("exposes-running-work", "over-quota")  # what is left of an eviction when its preemptor has gone


class Harm(NamedTuple):
    """Of one risk."""

    loss: Loss
    extent: Mapping[str, int]

    @property
    def amounts(self) -> dict[str, int]:
        amounts = {"workloads": max(self.loss.workloads, 1), "gpus": self.loss.gpus}
        amounts |= {f"extent {part}": amount for part, amount in self.extent.items()}
        return {measure: amount for measure, amount in amounts.items() if amount > 0}


@dataclass(frozen=True)
class Terms:
    """What a plan asks to have approved."""

    cluster: str
    owner: str
    goal: Goal
    changes: Collection[Change]
    installation_changes: Collection[Change]
    harm: Mapping[str, Harm]  # by the entry of `allow` that accepts the risk
    now: int
    gradual: bool = False

    @property
    def digest(self) -> str:
        amounts: dict[str, int] = {}
        for risk, harm in self.harm.items():
            amounts |= {self._key(risk, measure): amount for measure, amount in harm.amounts.items()}
            # GPU-hours grow while the approval waits, so it holds the time from which they count.
            if _code_of(risk) == _EVICTS and harm.loss.gpu_seconds:
                amounts[self._key(risk, "since")] = self.now - math.ceil(harm.loss.gpu_seconds / harm.loss.gpus)
        marks = _marks((*self.changes, *self.installation_changes))
        return str(Approval(self._exactly(), self._goal(), frozenset(marks), _creations(self.changes), amounts))

    def greater_harm(self, approval: Approval) -> list[str]:
        return [risk for risk, harm in sorted(self.harm.items()) if self._exceeds(risk, harm, approval)]

    def differences(self, approval: Approval) -> list[str]:
        """The parts that have a write which was not approved. One with nothing left to do needs no approval."""
        if self._exactly() == approval.changes:
            return []
        goal = self._goal()
        uninstalls = any(change.step == "uninstall" for change in self.installation_changes)
        covered = {
            QUEUES: not self.changes
            or (
                goal.queues == approval.goal.queues
                and _marks(self.changes) <= approval.marks
                and _creations(self.changes) <= approval.creations
            ),
            INSTALLATION: not self.installation_changes
            or (self.is_of_queues_alone(approval) and not uninstalls)
            or (
                goal.installation == approval.goal.installation and _marks(self.installation_changes) <= approval.marks
            ),
        }
        return [part for part, is_covered in covered.items() if not is_covered]

    def unlisted_deletions(self, approval: Approval) -> list[Change]:
        return [change for change in self.changes if change.action == "delete" and _marks([change]) - approval.marks]

    def is_of_queues_alone(self, approval: Approval) -> bool:
        """As a digest of plan.yml is. It bounds the harm of the installation's writes, and does not list them."""
        return approval.goal.installation == _short(GOAL_LENGTH, *self._scope, None)

    @property
    def _scope(self) -> tuple[str, ...]:
        """A gradual move also pauses other queues, so one pace is no approval of the other."""
        return (self.cluster, self.owner, "gradual") if self.gradual else (self.cluster, self.owner)

    def _exactly(self) -> str:
        # The order of writing follows the load of the moment, and is no part of what is approved.
        changes = (*self.changes, *self.installation_changes)
        return sha256_of(*self._scope, sorted(_text(one.as_data(), one.fingerprint) for one in changes))

    def _goal(self) -> Goal:
        return Goal(*(_short(GOAL_LENGTH, *self._scope, part) for part in self.goal))

    def _key(self, risk: str, measure: str) -> str:
        return _short(RISK_LENGTH, self.cluster, risk, measure)

    def _exceeds(self, risk: str, harm: Harm, approval: Approval) -> bool:
        def approved(measure: str) -> int:
            return approval.amounts.get(self._key(risk, measure), 0)

        spared = self._spared(risk.partition(":")[2], approval) if _code_of(risk) in _LESSER else {}
        # What a spared workload adds to an extent is not known, so then only workloads and GPUs count.
        amounts = {measure: harm.amounts.get(measure, 0) for measure in spared} or harm.amounts
        if any(amount > approved(measure) + spared.get(measure, 0) for measure, amount in amounts.items()):
            return True
        # An hour's grace, so that another victim of about the same age is no more harm.
        seconds = self.now - (approved("since") or self.now) + HOUR
        return _code_of(risk) == _EVICTS and harm.loss.gpu_seconds > approved("gpus") * seconds

    def _spared(self, subject: str, approval: Approval) -> dict[str, int]:
        """The approved evictions there that this plan no longer has."""
        risk = f"{_EVICTS}:{subject}"
        left = self.harm[risk].amounts if risk in self.harm else {}
        spared = {
            measure: max(approval.amounts.get(self._key(risk, measure), 0) - left.get(measure, 0), 0)
            for measure in ("workloads", "gpus")
        }
        return spared if spared["workloads"] else {}


def stale_approval(approved: str, terms: Terms) -> Iterator[Finding]:
    approval = Approval.parse(approved)
    if approval is None:
        cause = f"Its digest is {terms.digest}, not {approved}. The input, the cluster or the risks have changed since."
    else:
        parts, risks = terms.differences(approval), terms.greater_harm(approval)
        sentences = [f"It differs in {', and in '.join(parts)}."] if parts else []
        sentences += [f"It does more harm than was approved: {listing(risks)}."] if risks else []
        cause = " ".join(sentences)
    if cause:
        message = f"This plan is not the one that was approved. {cause}"
        remedy = "Read this plan, and approve its digest."
        yield Finding("stale-approval", "error", "approved_digest", message, remedy, "approved_digest")
    elif approval and terms.installation_changes and terms.is_of_queues_alone(approval):
        yield partial_approval(f"is of the queues alone, so nobody has approved the writes of {INSTALLATION}")


def partial_approval(cause: str) -> Finding:
    remedy = "To approve all of a run, take the digest of site.yml with kueue_apply=false."
    return Finding("partial-approval", "warning", "approved_digest", f"The approved digest {cause}.", remedy)


def sha256_of(*parts: object) -> str:
    return hashlib.sha256(_text(*parts).encode()).hexdigest()


def _code_of(risk: str) -> str:
    return risk.partition(":")[0]


def _creations(changes: Iterable[Change]) -> int:
    """The goal says what they hold, so new queue objects are only counted. A replacement ends with one too."""
    return sum(change.action in ("create", "replace") for change in changes)


def _marks(changes: Iterable[Change]) -> set[str]:
    """One for each field, as a run that is interrupted may have written some fields of an object."""
    return {_short(MARK_LENGTH, change.step, *write) for change in changes for write in _writes(change)}


def _writes(change: Change) -> Iterator[tuple[object, ...]]:
    if change.fingerprint == FOLLOWS_THE_CLUSTER:
        return
    if change.fingerprint:
        yield (change.fingerprint,)
        return
    if not change.fields:
        yield change.ref, change.action
    for path, before, after in change.fields if change.step or change.action != "create" else ():
        # Others add to a node's taints, and the order of frameworks follows that of installing their controllers.
        if change.step and all(isinstance(value, list) for value in (before or [], after or [])):
            yield from ((change.ref, path, "add", item) for item in after or () if item not in (before or ()))
            yield from ((change.ref, path, "remove", item) for item in before or () if item not in (after or ()))
        else:
            yield change.ref, path, before, after


def _short(length: int, *parts: object) -> str:
    return urlsafe_b64encode(bytes.fromhex(sha256_of(*parts))).decode()[:length]


def _text(*parts: object) -> str:
    return json.dumps(parts, sort_keys=True, separators=(",", ":"))
