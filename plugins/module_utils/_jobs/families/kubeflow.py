"""Kubeflow's training jobs, which differ only in their names."""

from __future__ import annotations

from ..._kueue.releases import Version
from ..cursor import Cursor
from ..pod_templates import Role
from ..shapes import JobKind, JobShape


def _kind(framework: str, replica_specs: str, *replica_types: str, api: str = "v1") -> JobKind:
    """The types are in the order of Kueue's pod sets."""

    def shape_of(job: Cursor, version: Version) -> JobShape:
        specs = job["spec"][replica_specs].required().only(*replica_types)
        roles = tuple(
            Role.of(name, specs[name]["replicas"].integer(1), specs[name]["template"])
            for name in replica_types
            if specs[name].present
        )
        return JobShape(roles, priority_class=job["spec"]["runPolicy"]["schedulingPolicy"]["priorityClass"].text())

    return JobKind(f"kubeflow.org/{api}", framework, shape_of)


KINDS = {
    "PyTorchJob": _kind("PyTorchJob", "pytorchReplicaSpecs", "Master", "Worker")._replace(wrapper_infers=True),
    "TFJob": _kind("TFJob", "tfReplicaSpecs", "Chief", "Master", "PS", "Worker", "Evaluator"),
    "XGBoostJob": _kind("XGBoostJob", "xgbReplicaSpecs", "Master", "Worker"),
    "PaddleJob": _kind("PaddleJob", "paddleReplicaSpecs", "Master", "Worker"),
    "JAXJob": _kind("JaxJob", "jaxReplicaSpecs", "Worker"),
    "MPIJob": _kind("MPIJob", "mpiReplicaSpecs", "Launcher", "Worker", api="v2beta1"),
}
