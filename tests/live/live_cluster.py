"""A cluster with a real Kueue, of which the tests touch only what carries their own prefix."""

import json
import secrets
import tempfile
from pathlib import Path

import kubernetes

from plugins.module_utils._k8s.kinds import WRITTEN_KINDS
from tests.sandbox.api import Api
from tests.sandbox.runner import Ansible
from tests.sandbox.waiting import eventually

RISKS = "{{ planned.plan.findings | selectattr('severity', 'eq', 'risk') | map(attribute='code') | unique }}"
# Users before what they use, so that Kueue's finalizers come off by themselves.
REMOVAL_ORDER = (
    "RayCluster",
    "Workload",
    "Pod",
    "Node",
    *(kind for kind in reversed(WRITTEN_KINDS) if kind != "RoleBinding"),
)


def connect(kubeconfig):
    settings = kubernetes.client.Configuration()
    kubernetes.config.load_kube_config(str(kubeconfig), client_configuration=settings, persist_config=False)
    token = settings.api_key.get("BearerToken") or settings.api_key.get("authorization")
    return Api(
        settings.host,
        token and f"Bearer {token.removeprefix('Bearer ')}",
        ca_certs=settings.ssl_ca_cert,
        cert_file=settings.cert_file,
        key_file=settings.key_file,
        cert_reqs="CERT_REQUIRED" if settings.verify_ssl else "CERT_NONE",
    )


class LiveCluster:
    def __init__(self, kubeconfig, scheduler, folder):
        self.prefix = f"live{secrets.token_hex(4)}-"
        self.api = connect(kubeconfig)
        self.scheduler, self.folder = scheduler, Path(folder)
        self.ansible = Ansible(folder, kubeconfig)
        self.api_version = self.api.resource("ClusterQueue.kueue.x-k8s.io").api_version
        self.served = {each.kind for each in self.api.resources if not each.version.startswith("v1alpha")}

    def own(self, kind):
        return [
            obj
            for obj in self.api.list(kind)
            if (obj["metadata"].get("namespace") or obj["metadata"]["name"]).startswith(self.prefix)
        ]

    def plan_task(self, **options):
        options = {"owner": self.prefix.rstrip("-"), "scheduler": self.scheduler, **options}
        return {"gpuops.kueue.quota_plan": options, "register": "planned"}

    def plan(self, fails=False, **options):
        return self.ansible.tasks([self.plan_task(**options)], fails=fails).result("quota_plan")["plan"]

    def apply(self, **options):
        """Applies through the collection, accepting the risks that a first plan names. Returns the applied plan."""
        tasks = [self.plan_task(**options), self.plan_task(**options, apply=True, allow=RISKS)]
        return self.ansible.tasks(tasks).result("quota_plan")["plan"]

    def put(self, obj):
        """A server gives a new Node the taint not-ready, which no kubelet is there to take off."""
        self.api.apply(obj)
        if obj["kind"] == "Node":
            self.api.patch("Node", obj["metadata"]["name"], {"spec": {"taints": obj["spec"]["taints"]}})

    def save(self, objects):
        with tempfile.NamedTemporaryFile("w", dir=self.folder, suffix=".json", delete=False) as file:
            json.dump({"apiVersion": "v1", "kind": "List", "items": objects}, file)
        return file.name

    def snapshot(self):
        path = Path(tempfile.mkdtemp(dir=self.folder)) / "snapshot.json"
        self.ansible.tasks([{"gpuops.kueue.cluster_info": {"dest": str(path)}}])
        return path

    def clean_up(self):
        for kind in filter(self.served.__contains__, REMOVAL_ORDER):
            for obj in self.own(kind):
                self.api.delete(kind, obj["metadata"]["name"], obj["metadata"].get("namespace"), grace=0)
            if kind in ("ClusterQueue", "ResourceFlavor"):
                eventually(lambda kind=kind: not self.own(kind), f"every {kind} of the test to go", 180, 0.5)
