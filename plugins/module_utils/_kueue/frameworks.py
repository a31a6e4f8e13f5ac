"""The kinds of job that Kueue can manage, by the names that the Kueue resource gives them."""

from __future__ import annotations

from typing import NamedTuple

from .releases import Version, since
from .validation.shapes import ALWAYS


class Framework(NamedTuple):
    integration: str  # its name in upstream Kueue's configuration
    group: str = ""  # of its CRD; empty for Kubernetes' own kinds
    since: Version = ALWAYS
    needs_pod: bool = False


def _of(group: str, kind: str, first: Version = ALWAYS, needs_pod: bool = False) -> tuple[str, Framework]:
    return kind, Framework(f"{group}/{kind.lower()}", group, first, needs_pod)


FRAMEWORKS = dict(
    [
        ("BatchJob", Framework("batch/job")),
        ("Pod", Framework("pod")),
        ("Deployment", Framework("deployment", needs_pod=True)),
        ("StatefulSet", Framework("statefulset", needs_pod=True)),
        _of("leaderworkerset.x-k8s.io", "LeaderWorkerSet", needs_pod=True),
        _of("jobset.x-k8s.io", "JobSet"),
        _of("workload.codeflare.dev", "AppWrapper"),
        _of("ray.io", "RayCluster"),
        _of("ray.io", "RayJob"),
        _of("ray.io", "RayService", since("ray_services")),
        *(_of("kubeflow.org", kind) for kind in ("MPIJob", "PaddleJob", "PyTorchJob", "TFJob", "XGBoostJob")),
        _of("kubeflow.org", "JaxJob", since("jax_jobs")),
        _of("trainer.kubeflow.org", "TrainJob", since("train_jobs")),
        _of("sparkoperator.k8s.io", "SparkApplication", since("spark_applications")),
    ]
)
FRAMEWORK_OF_INTEGRATION = {framework.integration: name for name, framework in FRAMEWORKS.items()}
