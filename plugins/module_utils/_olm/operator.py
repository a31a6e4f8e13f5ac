"""Installing and removing one operator through the Operator Lifecycle Manager."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from .._api.waiting import wait_until
from .._k8s.change import delete, edit
from .._k8s.errors import BadInput, ClusterError
from .._k8s.kinds import Obj, is_terminating, name_of
from .._k8s.readiness import NotYet
from .._k8s.wording import listing
from .._write.writer import Writer
from .changes import (
    InstallChanges,
    install_changes,
    leftover_changes,
    operand_changes,
    removal_changes,
    tidying_changes,
)
from .operands import leftovers_of, operand_delay, operand_of, users_of
from .packages import OPERAND_GROUP, OperatorState, Request, version_in, version_of
from .progress import Approve, Ready, complaints, progress
from .reading import find_operator, read_offer

T = TypeVar("T")


class OperatorInstaller:
    """With a read-only client it takes the same path, and neither writes nor waits."""

    def __init__(self, writer: Writer, request: Request) -> None:
        self._client, self._writer, self._request = writer.client, writer, request
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.delay: NotYet | None = None  # why it is not ready, where that was not waited for

    def install(self, wait: bool = True) -> Obj:
        """Returns what is or will be installed."""
        state, planned = self._wait(f"the catalog of {self._request.name}", self._plan_when_possible)
        self._writer.rights.require([*planned.clearing, *planned.changes])
        if planned.clearing:
            self._writer.write(planned.clearing, lambda: self._plan_afresh().clearing)
            self._writer.wait_until_gone(state.csvs)
            if not self._client.read_only:
                planned = self._plan_afresh()
        self._writer.write(planned.changes, lambda: self._plan_afresh().changes)
        self.notes += planned.notes
        self.warnings += planned.warnings
        if self._client.read_only:
            self._foresee(state, planned)
        elif wait:
            self._see_through(state, planned)
        return {
            "namespace": state.namespace,
            "channel": planned.channel,
            "csv": planned.csv,
            "version": planned.version,
        }

    def remove(self, spare_in_use: bool = True) -> None:
        client, request, writer = self._client, self._request, self._writer
        state = self._find_to_remove()
        present = bool(state.subscription or state.csvs)
        if present and request.operand:
            if spare_in_use and (users := users_of(client, request.name)):
                raise ClusterError(
                    f"{request.name} is in use by {listing(users)}",
                    "Delete those first, or remove only the operator with operand: false.",
                )
            operand = operand_of(client, request.name)
            writer.write(delete(operand), lambda: delete(operand_of(client, request.name)))
            writer.wait_until_gone([operand])
        writer.converge(lambda: removal_changes(request, self._find_to_remove()))
        writer.wait_until_gone(state.csvs)
        # With no trace of the operator, a cert-manager that runs is someone else's.
        if request.operand and (present or tidying_changes(request, state).changes):
            writer.converge(lambda: leftover_changes(leftovers_of(client, request.name)))
        tidying = tidying_changes(request, self._find_to_remove())
        writer.write(tidying.changes, lambda: tidying_changes(request, self._find_to_remove()).changes)
        self.notes += tidying.notes

    def _find_to_remove(self) -> OperatorState:
        return find_operator(self._client, self._request, only_there=True)

    def _plan(self, state: OperatorState) -> InstallChanges:
        if not state.namespace:
            raise BadInput(f"No namespace is known for {self._request.name}", "Set namespace.")
        return install_changes(self._request, state, partial(read_offer, self._client, self._request.name))

    def _plan_afresh(self) -> InstallChanges:
        return self._plan(find_operator(self._client, self._request))

    def _plan_when_possible(self) -> tuple[OperatorState, InstallChanges] | NotYet:
        state = find_operator(self._client, self._request)
        if state.namespace_object and is_terminating(state.namespace_object):
            return NotYet(f"the namespace {state.namespace} is being deleted", "Run again when it is gone.")
        return state, self._plan(state)

    def _foresee(self, state: OperatorState, planned: InstallChanges) -> None:
        if planned.changes:
            self.delay = NotYet("the Subscription is yet to be written")
        elif isinstance(step := progress(self._request, state), Approve):
            self._approve(step)
            planned.csv, planned.version = step.csv, version_in(step.csv)
        elif isinstance(step, Ready):
            self.warnings += step.warnings
            self.delay = operand_delay(self._client, self._request.name) if self._request.operand else None
        else:
            self.delay = step
        if self._request.operand:
            self._start_operand()

    def _see_through(self, before: OperatorState, planned: InstallChanges) -> None:
        client, request = self._client, self._request
        stale = list(complaints(before).values()) if planned.changes else []
        version = planned.version if planned.moves else ""

        def probe() -> Ready | NotYet:
            nonlocal version
            step = progress(request, find_operator(client, request), version, stale)
            if isinstance(step, Approve):
                self._approve(step)
                version = version_in(step.csv)
                return NotYet(f"the InstallPlan {name_of(step.plan)} was just approved")
            return step

        ready = self._wait(f"the ClusterServiceVersion of {request.name} to succeed", probe)
        planned.csv, planned.version = name_of(ready.csv), version_of(ready.csv)
        self.warnings += ready.warnings
        if request.operand:
            if kind := request.package.operand_kind:
                self._wait(f"the API of {request.name}", partial(self._serves, kind))
            self._start_operand()
            self._wait(f"the operand of {request.name}", partial(operand_delay, client, request.name))

    def _serves(self, kind: str) -> NotYet | None:
        self._client.rediscover()
        return None if self._client.find(OPERAND_GROUP, kind) else NotYet(f"the cluster does not serve {kind}")

    def _approve(self, step: Approve) -> None:
        # If the plan has changed meanwhile, the next look at it decides again.
        self._writer.write(edit(step.plan, {"spec": {"approved": True}}), afresh=list)

    def _start_operand(self) -> None:
        self._writer.converge(lambda: operand_changes(self._request, operand_of(self._client, self._request.name)))

    def _wait(self, what: str, probe: Callable[[], T | NotYet]) -> T:
        if not self._client.read_only:
            return wait_until(what, probe, self._writer.timeout)
        answer = probe()
        if isinstance(answer, NotYet):
            raise ClusterError(f"{self._request.name} cannot be installed yet: {answer.seen}", answer.remedy)
        return answer
