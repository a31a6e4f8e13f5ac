"""Where no version is given, the webhook of Kueue 0.18.6 gave the same answer."""

import pytest

from plugins.module_utils._jobs.trimming import trim_job
from plugins.module_utils._kueue.topology import Slice, TopologyRequest
from tests.unit.module_utils._jobs.builders import job, manifest, submitted, template

LAYERS = {"slice-required-topology-constraints": '[{"topology": "rack", "size": 4}, {"topology": "host", "size": 2}]'}


def annotated(annotations):
    marks = {f"kueue.x-k8s.io/podset-{name}": value for name, value in annotations.items()}
    return template() | {"metadata": {"annotations": marks}}


def gang(annotations):
    return job({"parallelism": 4, "template": annotated(annotations)})


@pytest.mark.parametrize(
    ("annotations", "version", "request_"),
    [
        ({"required-topology": "rack", "group-name": "g"}, (0, 18), TopologyRequest("required", "rack")),
        ({"unconstrained-topology": "True"}, (0, 18), TopologyRequest("unconstrained")),
        (
            {"slice-required-topology": "rack", "slice-size": "2"},
            (0, 18),
            TopologyRequest("slices", "", (Slice("rack", 2),)),
        ),
        (LAYERS, (0, 19), TopologyRequest("slices", "", (Slice("rack", 4), Slice("host", 2)))),
        (LAYERS, (0, 16), None),
    ],
)
def test_annotations_become_the_request_and_survive_a_snapshot(annotations, version, request_):
    for obj in (gang(annotations), trim_job(gang(annotations))):
        assert submitted(obj, version=version).workloads[0].pod_sets[0].topology == request_


@pytest.mark.parametrize(
    ("annotations", "words"),
    [
        ({"required-topology": "a", "preferred-topology": "a"}, "only one of"),
        ({"unconstrained-topology": "maybe"}, "true or false"),
        ({"slice-size": "2"}, "or neither"),
        ({"slice-required-topology": "a"}, "or neither"),
        *(({"slice-required-topology": "a", "slice-size": size}, "from 1 to") for size in ("0", "5", "x")),
        ({"group-name": "g"}, "to be in a group"),
        (LAYERS, "TASMultiLayerTopology"),
    ],
)
def test_what_the_webhook_refuses(annotations, words):
    code, message = submitted(gang(annotations)).refused
    assert (code, words in message) == ("RefusedByWebhook", True)


@pytest.mark.parametrize(
    ("leaders", "level", "words"), [(1, "rack", None), (2, "rack", "a single pod"), (1, "block", "the same topology")]
)
def test_a_group_is_a_leader_and_its_workers_in_one_topology(leaders, level, words):
    def replicated(name, pods, required):
        spec = {"parallelism": pods, "template": annotated({"required-topology": required, "group-name": "g"})}
        return {"name": name, "template": {"spec": spec}}

    spec = {"replicatedJobs": [replicated("leader", leaders, level), replicated("workers", 3, "rack")]}
    refused = submitted(manifest("jobset.x-k8s.io/v1alpha2", "JobSet", spec), version=(0, 19)).refused
    assert words in refused[1] if words else not refused
