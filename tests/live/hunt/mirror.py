"""A copy of the cluster's objects that follows etcd, so that no pod can stop unseen between two looks."""

from __future__ import annotations

import json
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from tests.sandbox.etcd import Etcd, decode

Obj = dict[str, Any]
# These change while nothing happens.
NOISE = ("/registry/events/", "/registry/leases/", "/registry/masterleases/", "compact_rev_key")


class Mirror:
    def __init__(self, etcd: Etcd, on_change: Callable[[Obj | None, Obj | None], None]) -> None:
        self.changed_at = time.monotonic()
        self.changed = threading.Event()
        self._on_change = on_change
        self._by_kind: dict[str, dict[str, Obj]] = defaultdict(dict)
        self._by_key: dict[str, Obj] = {}
        threading.Thread(target=self._follow, args=(etcd, etcd.revision()), daemon=True).start()

    def of(self, *kinds: str) -> list[Obj]:
        return [obj for kind in kinds for obj in list(self._by_kind[kind].values())]

    def _follow(self, etcd: Etcd, revision: int) -> None:
        for events in etcd.watch(revision):
            for event in events:
                key = decode(event["kv"]["key"])
                if not key.startswith(NOISE):
                    self._take(key, None if event.get("type") == "DELETE" else json.loads(decode(event["kv"]["value"])))

    def _take(self, key: str, new: Obj | None) -> None:
        old = self._by_key.pop(key, None)
        if new:
            self._by_key[key] = self._by_kind[new["kind"]][key] = new
        elif old:
            del self._by_kind[old["kind"]][key]
        self._on_change(old, new)
        self.changed_at = time.monotonic()
        self.changed.set()
