"""The record of what a run has written, so that a failure can say it."""

from __future__ import annotations

from .._k8s.errors import ClusterError
from .._k8s.kinds import Obj, Ref
from .._k8s.wording import listing


class Journal:
    def __init__(self) -> None:
        self.entries: list[Obj] = []
        self._in_doubt: list[Ref] = []

    def record(self, action: str, ref: Ref) -> Obj:
        entry = {"action": action, "kind": ref.kind, "name": ref.name, "namespace": ref.namespace or None}
        self.entries.append(entry)
        return entry

    def record_failure(self, ref: Ref, error: ClusterError) -> None:
        if error.uncertain:
            self._in_doubt.append(ref)

    def explain(self, error: ClusterError) -> None:
        """Add to the error what has been written, and what may have been."""
        done = [f"{each['action']} {Ref(each['kind'], each['namespace'] or '', each['name'])}" for each in self.entries]
        sentences = [error.remedy] if error.remedy else []
        if done:
            sentences.append(f"Written before this: {listing(done, 10)}. Another run does the rest.")
        if self._in_doubt:
            sentences.append(f"No answer settled whether these were written: {listing(self._in_doubt, 10)}.")
        if not done and not self._in_doubt:
            sentences.append("Nothing was written.")
        error.remedy = " ".join(sentences)
