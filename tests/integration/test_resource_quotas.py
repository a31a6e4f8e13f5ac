"""What we take a ResourceQuota to charge, against what the API server's own admission charges and refuses."""

import pytest

from plugins.module_utils._k8s.quantity import amount_of
from plugins.module_utils._kueue.installation import Installation
from plugins.module_utils._kueue.pod_sets import PodRules
from plugins.module_utils._kueue.resource_quotas import ResourceQuotas
from plugins.module_utils._snapshot.reading import read_snapshot
from plugins.plugin_utils._inputs.snapshots import parse_snapshot
from tests.integration.planned_writes import client_for
from tests.sandbox.api import ApiError
from tests.sandbox.objects import manifest, namespace
from tests.sandbox.waiting import eventually

GPU = "nvidia.com/gpu"
SPELLINGS = [
    *("pods", "count/pods", "services", GPU, f"requests.{GPU}", f"limits.{GPU}"),
    *("hugepages-2Mi", "requests.hugepages-2Mi", "ephemeral-storage", "limits.ephemeral-storage"),
]
COMPUTE = [f"{side}{resource}" for side in ("", "requests.", "limits.") for resource in ("cpu", "memory")]
CLASSES = [("In", ["system-node-critical"]), ("NotIn", ["system-node-critical"]), ("Exists", []), ("DoesNotExist", [])]
SCOPED = {
    **{
        scope.lower(): {"scopes": [scope]} for scope in ("Terminating", "NotTerminating", "BestEffort", "NotBestEffort")
    },
    **{
        word.lower(): {
            "scopeSelector": {"matchExpressions": [{"scopeName": "PriorityClass", "operator": word, "values": values}]}
        }
        for word, values in CLASSES
    },
}
LIMITS = {"cpu": "2", "memory": "1Gi"}


def container(name="main", **resources):
    return {"name": name, "image": "example.com/job", "resources": resources}


PODS = [
    {"containers": [container()]},
    {"containers": [container(requests={"cpu": "250m", "memory": "1Mi"})], "activeDeadlineSeconds": 60},
    {"containers": [container(limits=LIMITS | {GPU: "2", "hugepages-2Mi": "4Mi", "ephemeral-storage": "1Gi"})]},
    {"containers": [container(requests={"cpu": "1"}, limits=LIMITS), container("bare")]},
    {
        "priorityClassName": "system-node-critical",
        "initContainers": [
            container("side", limits=LIMITS) | {"restartPolicy": "Always"},
            container("first", limits=LIMITS | {"cpu": "9"}),
        ],
        "containers": [container(requests={"cpu": "1"}, limits=LIMITS)],
    },
]


def quota(name, limited, **spec):
    hard = dict.fromkeys(limited, "100Gi")
    status = {"hard": hard, "used": dict.fromkeys(hard, "0")}  # as the controller manager would write it
    return manifest("ResourceQuota", name, "lab", spec={"hard": hard, **spec}, status=status)


@pytest.mark.parametrize(("limited", "defaults"), [(SPELLINGS, False), (COMPUTE, False), (COMPUTE, True)])
def test_a_pod_is_charged_or_refused_as_the_api_server_does_it(new_cluster, limited, defaults):
    cluster = new_cluster()
    api, client = cluster.api, client_for(cluster)
    api.apply(
        namespace("lab"), quota("all", limited), *(quota(name, ["pods"], **spec) for name, spec in SCOPED.items())
    )
    if defaults:
        limits = {"type": "Container", "default": {"cpu": "3", "memory": "2Gi"}, "defaultRequest": {"cpu": "100m"}}
        api.apply(manifest("LimitRange", "defaults", "lab", spec={"limits": [limits]}))

    def read():
        snapshot = parse_snapshot(read_snapshot(client).text)
        return ResourceQuotas("lab", snapshot.of("ResourceQuota").values(), PodRules.of(snapshot, Installation()), "")

    def usage():
        found = {each["metadata"]["name"]: each["status"]["used"] for each in api.list("ResourceQuota")}
        return {
            (name, key): amount_of(key.rpartition(".")[2], used) for name in found for key, used in found[name].items()
        }

    def is_in_force():
        """The server's admission reads quotas and LimitRanges from a cache."""
        probe = manifest("Pod", "probe", "lab", apiVersion="v1", spec={"containers": [container(limits={"cpu": "0"})]})
        probe["spec"]["containers"][0]["resources"]["limits"] |= {"memory": "1Ti", "ephemeral-storage": "1Ti"}
        try:
            api.request("POST", "/api/v1/namespaces/lab/pods?dryRun=All", probe)
        except ApiError as error:
            return "exceeded quota" in str(error)
        return False

    eventually(is_in_force)
    quotas = read()
    for number, spec in enumerate(PODS):
        before, charge = usage(), quotas.charge(spec)
        pod = manifest("Pod", f"pod-{number}", "lab", apiVersion="v1", spec=spec)
        if charge.unstated:
            with pytest.raises(ApiError, match=f"must specify.*{charge.unstated.name}"):
                api.create(pod)
            continue
        api.create(pod)
        charged = {key: used - before[key] for key, used in usage().items() if used != before[key]}
        assert {limit[:2]: amount for limit, amount in charge.amounts.items()} == charged
    assert {limit[:2]: used for limit, used in read().used.items() if used} == {k: v for k, v in usage().items() if v}
