"""A cluster in which real jobs make real pods: Kueue, the controller manager and the scheduler, on loopback.

Only the kubelet is played. When Kueue's Deployment rolls out, the real controller restarts with its ConfigMap.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tests.live.hunt.kueue import NAMESPACE, Kueue
from tests.live.hunt.manifests import NEVER_READY
from tests.live.hunt.mirror import Mirror, Obj
from tests.live.hunt.observing import is_running
from tests.sandbox.api import ApiError
from tests.sandbox.control_plane import SET_UP, STAND_IN, TESTER, ControlPlane
from tests.sandbox.waiting import eventually

# The taint eviction controller evicts nothing without an index that the DaemonSet controller makes.
CONTROLLERS = "job,daemonset,deployment,replicaset,statefulset,garbagecollector,taint-eviction-controller"
# The Job controller and Kueue each gather events for a second before they act.
QUIET_SECONDS = 1.4
LONGEST_UNREST = 40
TICK = 0.05
# A Job waits ten seconds and more to replace a pod that failed lately.
LONG_AGO = "2020-01-01T00:00:00Z"


class PodCluster(ControlPlane):
    def __init__(self, root: Path, binary: Path, config_folder: Path, version: str) -> None:
        super().__init__(root)
        self.stopped: list[Obj] = []  # the pods that were told to stop while they ran, as they were then
        self.watchers: list[Callable[[Obj | None, Obj | None], None]] = []  # each sees every revision, until a reset
        self._release = binary, config_folder, version
        self._kueue_pod = ""
        self._kubelet_lock = threading.Lock()
        self._kubelet_error: Exception | None = None
        self._closed = False

    def __enter__(self) -> PodCluster:
        super().__enter__()
        try:
            self._start()
        except BaseException:
            super().__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        with self._kubelet_lock:
            self._closed = True
            self.kueue.stop()
        super().__exit__()

    def reset(self) -> None:
        """Back to a cluster with nothing but the CRDs."""
        self.watchers.clear()
        with self._kubelet_lock:
            self.kueue.stop()
            self.kueue.log.unlink(missing_ok=True)
            # A controller may make a pod for an owner that has just gone.
            for _ in range(2):
                self.wipe()
                self.settle(0.2)

    def settle(self, quiet: float = QUIET_SECONDS, until: Callable[[], object] = bool) -> None:
        """Until nothing has changed for that long. Time in which a server waits for a core does not count."""
        deadline, seen, idle = time.monotonic() + LONGEST_UNREST, self.mirror.changed_at, 0.0
        while idle < quiet and time.monotonic() < deadline and not until():
            time.sleep(TICK)
            if self._kubelet_error:
                raise self._kubelet_error
            if seen != self.mirror.changed_at:
                seen, idle = self.mirror.changed_at, 0.0
            elif not self._is_busy():
                idle += TICK

    def end_pod(self, pod: Obj, phase: str) -> None:
        state = {"terminated": {"exitCode": int(phase == "Failed"), "finishedAt": LONG_AGO}}
        container = {"name": pod["spec"]["containers"][0]["name"], "state": state}
        self._set_status(pod, "False", phase=phase, containerStatuses=[container])

    def _start(self) -> None:
        self.client = self.api(SET_UP)
        self.kubeconfig = self.write_kubeconfig(self.root / "kubeconfig", self.tokens[TESTER])
        self.kueue = Kueue(self, *self._release)
        crds = [self.client.create(crd) for crd in self.kueue.crds()]
        kinds = {crd["spec"]["names"]["kind"] for crd in crds}
        eventually(lambda: kinds <= {each.kind for each in self.client.discover()}, "Kueue's CRDs", interval=0.3)
        self.mirror = Mirror(self.etcd, self._note_change)
        kubeconfig = self.write_kubeconfig(self.root / "controllers.kubeconfig", self.tokens[STAND_IN])
        common = (f"--kubeconfig={kubeconfig}", "--secure-port=0", "--leader-elect=false", "--kube-api-qps=500")
        self._spawn("kube-controller-manager", *common, f"--controllers={CONTROLLERS}")
        self._spawn("kube-scheduler", *common)
        threading.Thread(target=self._play_kubelet, daemon=True).start()

    def _note_change(self, old: Obj | None, new: Obj | None) -> None:
        if old and old["kind"] == "Pod" and is_running(old) and (not new or "deletionTimestamp" in new["metadata"]):
            self.stopped.append(new or old)
        for watcher in list(self.watchers):
            watcher(old, new)

    def _is_busy(self) -> bool:
        for process in filter(None, [*self._processes.values(), self.kueue.process]):
            with suppress(OSError):
                for thread in Path(f"/proc/{process.pid}/task").iterdir():
                    if b") R " in (thread / "stat").read_bytes():
                        return True
        return False

    def _play_kubelet(self) -> None:
        while True:
            self.mirror.changed.wait(0.5)
            self.mirror.changed.clear()
            with self._kubelet_lock:
                if self._closed:
                    return
                for pod in self.mirror.of("Pod"):
                    try:
                        self._tend(pod)
                    except ApiError:
                        continue  # the next round sees the pod again
                    except Exception as error:
                        self._kubelet_error = error
            time.sleep(TICK)

    def _tend(self, pod: Obj) -> None:
        meta, phase = pod["metadata"], pod["status"]["phase"]
        if not pod["spec"].get("nodeName"):
            return
        if "deletionTimestamp" in meta:
            if phase in ("Running", "Pending"):
                self.end_pod(pod, "Failed")
            if meta.get("deletionGracePeriodSeconds"):
                path = self.client.resource("Pod").path(meta["namespace"], meta["name"])
                self.client.request("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": meta["uid"]}})
        elif phase == "Pending":
            if meta["namespace"] == NAMESPACE and meta["uid"] != self._kueue_pod:
                self._kueue_pod = meta["uid"]
                self.kueue.restart(
                    self.client.get("ConfigMap", pod["spec"]["volumes"][0]["configMap"]["name"], NAMESPACE)
                )
            self._set_status(pod, str(NEVER_READY not in meta.get("labels", {})), phase="Running")

    def _set_status(self, pod: Obj, ready: str, **status: object) -> None:
        meta = pod["metadata"]
        status["conditions"] = [{"type": "Ready", "status": ready, "lastTransitionTime": LONG_AGO}]
        # With the UID it cannot reach a StatefulSet's next pod of that name.
        patch = {"metadata": {"uid": meta["uid"]}, "status": status}
        self.client.request("PATCH", self.client.resource("Pod").path(meta["namespace"], meta["name"], "status"), patch)
