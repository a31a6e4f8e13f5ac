"""Removing Kueue in the order that lets its controllers take their finalizers off. Every step may be repeated."""

from __future__ import annotations

from collections.abc import Iterable

from .._api.client import Client
from .._api.parallel import in_parallel
from .._api.waiting import wait_until, wait_until_gone
from .._k8s.change import Change
from .._k8s.errors import ClusterError
from .._k8s.kinds import Obj, condition_of, dig, group_of, is_terminating, name_of, namespace_of, ref_of
from .._k8s.readiness import NotYet
from .._k8s.wording import listing
from .._olm.operator import Operator, carry_out
from .._olm.packages import Request
from .._write.edits import Edit, Editor, Outline
from .removal import DATA_SCIENCE_CLUSTER, Losses, openshift_ai_users, queue_objects, unfinished_workloads


class Uninstalling:
    def __init__(self, client: Client, editor: Editor, timeout: float) -> None:
        self._client, self._editor, self._timeout = client, editor, timeout

    def run(self, losses: Losses, confirmed: bool) -> None:
        try:
            if not self._client.read_only and losses.obstacles:
                raise ClusterError(" ".join(losses.obstacles), "Nothing was written.")
            if not self._client.read_only and losses.lost and not confirmed:
                raise ClusterError(
                    f"This would be lost: {' '.join(losses.lost)}",
                    "Nothing was written. If you accept that, say yes with confirm (kueue_uninstall_confirm=yes).",
                )
            self._remove(losses)
        except ClusterError as error:
            error.result |= losses.statement()
            raise

    def _remove(self, losses: Losses) -> None:
        self._delete_jobs(losses.workloads)
        if losses.resource:
            # Until then it makes its default queue again, and that queue's flavors can never be deleted.
            self._release_openshift_ai()
        if losses.empties_queues:
            self._delete_in_turn(losses.queues if self._client.read_only else queue_objects(self._client))
        if losses.resource:
            self._delete_in_turn([[losses.resource]])
        for package, found in losses.operators.items():
            operator = Operator(self._client, self._editor, Request(package, found.namespace), self._timeout)
            operator.remove(spare_in_use=False)
        for batches in losses.releases.values():
            self._delete_in_turn(batches)

    def _delete_jobs(self, workloads: list[Obj]) -> None:
        """Kueue would make a deleted Workload again for as long as its job is there."""
        jobs = {}
        for workload in workloads:
            for owner in workload["metadata"].get("ownerReferences") or ():
                job = self._client.get_if_served(group_of(owner), owner["kind"], owner["name"], namespace_of(workload))
                if job and job["metadata"]["uid"] == owner["uid"]:
                    jobs[owner["uid"]] = {key: job[key] for key in ("apiVersion", "kind", "metadata")}
        self._delete(jobs.values())
        self._delete(workloads)

        def probe() -> NotYet | None:
            left = unfinished_workloads(self._client)
            return NotYet(listing(map(ref_of, left), 10)) if left else None

        if workloads and not self._client.read_only:
            remedy = "Delete what makes them again, such as a Deployment or a CronJob, and run again."
            wait_until("the unfinished Workloads to go", probe, self._timeout, remedy)

    def _release_openshift_ai(self) -> None:
        patch = {"spec": {"components": {"kueue": {"managementState": "Removed"}}}}
        carry_out(
            self._editor, lambda: Outline([Edit("patch", each, patch) for each in openshift_ai_users(self._client)])
        )

        def probe() -> NotYet | None:
            clusters = self._client.list_if_served(*DATA_SCIENCE_CLUSTER)
            active = [each for each in clusters if dig(condition_of(each, "KueueReady"), "status") == "True"]
            active += self._client.list_if_served("components.platform.opendatahub.io", "Kueue")
            return NotYet(f"Kueue is still on in {listing(map(ref_of, active), 10)}") if active else None

        if not self._client.read_only:
            wait_until("OpenShift AI to let go of Kueue", probe, self._timeout, "Check that its operator is running.")

    def _delete_in_turn(self, batches: Iterable[list[Obj]]) -> None:
        for batch in batches:
            self._delete(batch)
            if not self._client.read_only and batch[0]["kind"] != "Namespace":
                wait_until_gone(self._client, batch, self._timeout)

    def _delete(self, objects: Iterable[Obj]) -> None:
        def delete(obj: Obj) -> None:
            client, metadata = self._client, obj["metadata"]
            if client.read_only or client.delete(
                client.resource_of(obj), name_of(obj), metadata.get("namespace", ""), uid=metadata["uid"]
            ):
                self._editor.done.append(Change("delete", ref_of(obj), obj, None))

        in_parallel(delete, [obj for obj in objects if not is_terminating(obj)])
