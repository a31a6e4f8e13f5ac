"""Queue objects, the writes that a plan makes of them, and a client, for the tests of the cluster layer."""

import json

from plugins.module_utils._api.client import Client
from plugins.module_utils._api.connection import resolve
from plugins.module_utils._api.transport import Patience
from plugins.module_utils._k8s.errors import ClusterError
from plugins.module_utils._k8s.kinds import BATCH_USER_ROLE, OWNER_LABEL
from plugins.module_utils._queues.applying import apply_plan
from plugins.module_utils._queues.changes import parse_writes
from plugins.module_utils._queues.waiting import parse_ref
from plugins.module_utils._write.writer import Writer
from tests.sandbox.objects import manifest

KUEUE = "kueue.x-k8s.io/v1beta2"
RBAC = "rbac.authorization.k8s.io"
BRISK = Patience(attempts=4, first_pause=0.01, longest_pause=0.05, total=5)


def client_for(cluster, **options):
    defaults = {"host": cluster.url, "api_key": cluster.token, "ca_cert": str(cluster.ca)}
    return Client(resolve(defaults | options, environ={}), patience=BRISK)


def owned(kind, name, namespace=None, api_version=KUEUE, owner="default", **fields):
    return manifest(kind, name, namespace, labels={OWNER_LABEL: owner}, apiVersion=api_version, **fields)


def flavor(name="cpu"):
    return owned("ResourceFlavor", name)


def queue(name, cpu=8, owner="default", **spec):
    flavors = [{"name": "cpu", "resources": [{"name": "cpu", "nominalQuota": cpu}]}]
    groups = [{"coveredResources": ["cpu"], "flavors": flavors}]
    return owned("ClusterQueue", name, owner=owner, spec={"namespaceSelector": {}, "resourceGroups": groups, **spec})


def local_queue(team, cluster_queue=None):
    return owned("LocalQueue", "local-queue", team, spec={"clusterQueue": cluster_queue or team})


def binding(team):
    role, users = {"kind": "ClusterRole", "name": BATCH_USER_ROLE}, [{"kind": "Group", "name": team}]
    return owned("RoleBinding", "users", team, f"{RBAC}/v1", roleRef={"apiGroup": RBAC, **role}, subjects=users)


def workload(name, namespace, admitted_by=None, finished=False, **container):
    container = {"name": "main", "image": "example.com/job", "resources": {"requests": {"cpu": "1"}}, **container}
    pod_set = {"name": "main", "count": 1, "template": {"spec": {"containers": [container]}}}
    status = {}
    if admitted_by:
        assignment = {"name": "main", "count": 1, "flavors": {"cpu": "cpu"}, "resourceUsage": {"cpu": "1"}}
        status["admission"] = {"clusterQueue": admitted_by, "podSetAssignments": [assignment]}
    if finished:
        since = {"lastTransitionTime": "2026-01-01T00:00:00Z"}
        status["conditions"] = [{"type": "Finished", "status": "True", "reason": "Succeeded", "message": "", **since}]
    spec = {"queueName": "local-queue", "podSets": [pod_set]}
    return manifest("Workload", name, namespace, apiVersion=KUEUE, spec=spec, status=status)


def write(action, obj, seen=None, stage=0, when_empty=False):
    return {"stage": stage, "action": action, "object": obj, "seen": seen, "when_empty": when_empty}


def first_apply(*teams):
    return [
        write("create", flavor()),
        *(write("create", owned("Namespace", team, api_version="v1")) for team in teams),
        *(write("create", queue(team), stage=1) for team in teams),
        *(write("create", local_queue(team), stage=2) for team in teams),
    ]


def quota_of(cluster, name):
    return cluster.api.get("ClusterQueue", name)["spec"]["resourceGroups"][0]["flavors"][0]["resources"][0][
        "nominalQuota"
    ]


def carry_out(client, writes, verify=(), timeout=5):
    """What was written, as "create ClusterQueue a". A failure is raised with the same as its `written`."""
    writer = Writer(client, timeout)

    def written():
        return [f"{each.action} {each.ref.kind} {each.ref.name}" for each in writer.written]

    try:
        with writer:
            apply_plan(writer, parse_writes(json.dumps(writes)), [parse_ref(text) for text in verify])
    except ClusterError as error:
        error.written = written()
        raise
    return written()
