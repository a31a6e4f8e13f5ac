"""Installing and removing one operator through the Operator Lifecycle Manager."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from .._api.client import Client
from .._api.waiting import wait_until, wait_until_gone
from .._k8s.errors import BadInput, ClusterError
from .._k8s.kinds import Obj, is_terminating, name_of
from .._k8s.readiness import NotYet
from .._k8s.wording import listing
from .._write.edits import Edit, Editor, Outline
from .changes import Installing, outline_install, outline_removal, outline_tidying
from .operands import operand_delay, operand_of, outline_leftovers, outline_operand, outline_operand_removal, users_of
from .packages import OPERAND_GROUP, Found, Request, version_in, version_of
from .progress import Approve, Ready, complaints, progress
from .reading import find_operator, read_offer

T = TypeVar("T")


def carry_out(editor: Editor, outline: Callable[[], Outline]) -> Outline:
    first = outline()
    editor.carry_out(first, outline)
    return first


class Operator:
    """With a read-only client it takes the same path, and neither writes nor waits."""

    def __init__(self, client: Client, editor: Editor, request: Request, timeout: float = 0) -> None:
        self._client, self._editor, self._request, self._timeout = client, editor, request, timeout
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.delay: NotYet | None = None  # why it is not ready, where that was not waited for

    def install(self, wait: bool = True) -> Obj:
        """Returns what is or will be installed."""
        found, outline = self._wait(f"the catalog of {self._request.name}", self._outline_when_possible)
        if outline.clearing:
            self._editor.carry_out(Outline(outline.clearing), lambda: Outline(self._outline_afresh().clearing))
            self._wait_until_gone(found.csvs)
            if not self._client.read_only:
                outline = self._outline_afresh()
        self._editor.carry_out(outline, self._outline_afresh)
        self.notes += outline.notes
        self.warnings += outline.warnings
        if self._client.read_only:
            self._foresee(found, outline)
        elif wait:
            self._see_through(found, outline)
        return {
            "namespace": found.namespace,
            "channel": outline.channel,
            "csv": outline.csv,
            "version": outline.version,
        }

    def remove(self, spare_in_use: bool = True) -> None:
        client, request, editor = self._client, self._request, self._editor
        found = self._find_to_remove()
        present = bool(found.subscription or found.csvs)
        if present and request.operand:
            if spare_in_use and (users := users_of(client, request.name)):
                raise ClusterError(
                    f"{request.name} is in use by {listing(users)}",
                    "Delete those first, or remove only the operator with operand: false.",
                )
            operand = operand_of(client, request.name)
            carry_out(editor, partial(outline_operand_removal, client, request.name))
            self._wait_until_gone([operand] if operand else [])
        carry_out(editor, lambda: outline_removal(request, self._find_to_remove()))
        self._wait_until_gone(found.csvs)
        tidying = outline_tidying(request, found)
        # With no trace of the operator, a cert-manager that runs is someone else's.
        if request.operand and (present or tidying.edits):
            carry_out(editor, partial(outline_leftovers, client, request.name))
        self.notes += carry_out(editor, lambda: outline_tidying(request, self._find_to_remove())).notes

    def _find_to_remove(self) -> Found:
        return find_operator(self._client, self._request, only_there=True)

    def _outline(self, found: Found) -> Installing:
        if not found.namespace:
            raise BadInput(f"No namespace is known for {self._request.name}", "Set namespace.")
        return outline_install(self._request, found, partial(read_offer, self._client, self._request.name))

    def _outline_afresh(self) -> Installing:
        return self._outline(find_operator(self._client, self._request))

    def _outline_when_possible(self) -> tuple[Found, Installing] | NotYet:
        found = find_operator(self._client, self._request)
        if found.namespace_object and is_terminating(found.namespace_object):
            return NotYet(f"the namespace {found.namespace} is being deleted", "Run again when it is gone.")
        return found, self._outline(found)

    def _foresee(self, found: Found, outline: Installing) -> None:
        name = self._request.name
        if outline.edits:
            self.delay = NotYet("the Subscription is yet to be written")
        elif isinstance(step := progress(self._request, found), Approve):
            self._approve(step)
            outline.csv, outline.version = step.csv, version_in(step.csv)
        elif isinstance(step, Ready):
            self.warnings += step.warnings
            self.delay = operand_delay(self._client, name) if self._request.operand else None
        else:
            self.delay = step
        if self._request.operand:
            carry_out(self._editor, partial(outline_operand, self._client, name))

    def _see_through(self, before: Found, outline: Installing) -> None:
        client, request = self._client, self._request
        stale = list(complaints(before).values()) if outline.edits else []
        version = outline.version if outline.moves else ""

        def probe() -> Ready | NotYet:
            nonlocal version
            step = progress(request, find_operator(client, request), version, stale)
            if isinstance(step, Approve):
                self._approve(step)
                version = version_in(step.csv)
                return NotYet(f"the InstallPlan {name_of(step.plan)} was just approved")
            return step

        ready = self._wait(f"the ClusterServiceVersion of {request.name} to succeed", probe)
        outline.csv, outline.version = name_of(ready.csv), version_of(ready.csv)
        self.warnings += ready.warnings
        if request.operand:
            if kind := request.package.operand_kind:
                self._wait(f"the API of {request.name}", partial(self._serves, kind))
            carry_out(self._editor, partial(outline_operand, client, request.name))
            self._wait(f"the operand of {request.name}", partial(operand_delay, client, request.name))

    def _serves(self, kind: str) -> NotYet | None:
        self._client.rediscover()
        return None if self._client.find(OPERAND_GROUP, kind) else NotYet(f"the cluster does not serve {kind}")

    def _approve(self, step: Approve) -> None:
        # If the plan has changed meanwhile, the next look at it decides again.
        self._editor.carry_out(Outline([Edit("patch", step.plan, {"spec": {"approved": True}})]), Outline)

    def _wait_until_gone(self, objects: list[Obj]) -> None:
        if not self._client.read_only:
            wait_until_gone(self._client, objects, self._timeout)

    def _wait(self, what: str, probe: Callable[[], T | NotYet]) -> T:
        if not self._client.read_only:
            return wait_until(what, probe, self._timeout)
        answer = probe()
        if isinstance(answer, NotYet):
            raise ClusterError(f"{self._request.name} cannot be installed yet: {answer.seen}", answer.remedy)
        return answer
