"""The objects that a job names, and that have a say in its pods."""

from __future__ import annotations

from .._k8s.kinds import Kind, Obj, group_of

TRAINER_GROUP = "trainer.kubeflow.org"
KSERVE_GROUP = "serving.kserve.io"
STEP_LABEL = f"{TRAINER_GROUP}/trainjob-ancestor-step"  # what a TrainJob sets of one of its runtime's jobs

REFERENCED_KINDS = {
    "ClusterTrainingRuntime": Kind(TRAINER_GROUP, "clustertrainingruntimes", False),
    "TrainingRuntime": Kind(TRAINER_GROUP, "trainingruntimes", True),
    "ClusterServingRuntime": Kind(KSERVE_GROUP, "clusterservingruntimes", False),
    "ServingRuntime": Kind(KSERVE_GROUP, "servingruntimes", True),
    "HardwareProfile": Kind("infrastructure.opendatahub.io", "hardwareprofiles", True),
}


def is_referenced(obj: Obj) -> bool:
    known = REFERENCED_KINDS.get(str(obj.get("kind")))
    return known is not None and known.group == group_of(obj)
