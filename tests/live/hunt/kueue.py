"""The real Kueue controller as a process on loopback, and the objects that make it look like an installation."""

from __future__ import annotations

import base64
import copy
import json
import subprocess
from pathlib import Path

import urllib3
import yaml

from tests.live.hunt.mirror import Obj
from tests.live.hunt.scenario import OPTED_IN, Installation
from tests.sandbox.control_plane import STAND_IN, ControlPlane, _end_with_parent, free_ports
from tests.sandbox.objects import manifest
from tests.sandbox.waiting import eventually

GROUP = "kueue.x-k8s.io"
NAMESPACE = "kueue-system"
CONFIG_KEY = "controller_manager_config.yaml"
NODE = "cpu-1"
CONVERTED = ("ClusterQueue", "LocalQueue", "Cohort", "Workload", "MultiKueueCluster")
INTEGRATIONS = {"BatchJob": "batch/job", "Pod": "pod", "Deployment": "deployment", "StatefulSet": "statefulset"}
ALL_BUT_THE_SYSTEM = {
    "matchExpressions": [
        {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", NAMESPACE]}
    ]
}
OPENSSL = (
    "genrsa -traditional -out ca.key 2048",
    "genrsa -traditional -out tls.key 2048",
    "req -x509 -key ca.key -subj /CN=kueue-ca -days 3650 -addext subjectAltName=DNS:kueue-ca -out ca.crt",
    "req -new -key tls.key -subj /CN=kueue -out tls.csr",
    "x509 -req -in tls.csr -CA ca.crt -CAkey ca.key -set_serial 2 -days 3650 -extfile ext -out tls.crt",
)


class Kueue:
    def __init__(self, plane: ControlPlane, binary: Path, config_folder: Path, version: str) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self._root, self._binary, self._version = plane.root, binary, version
        self._kubeconfig = plane.write_kubeconfig(plane.root / "kueue.kubeconfig", plane.tokens[STAND_IN])
        self._components = config_folder / "components"
        self._webhooks = _documents(self._components / "webhook" / "manifests.yaml")
        self._webhook_port, self._health_port = free_ports(2)
        self._certificates = self._make_certificates()

    def crds(self) -> list[Obj]:
        crds = [crd for file in sorted(self._components.glob("crd/bases/*.yaml")) for crd in _documents(file)]
        for crd in crds:
            if len(crd["spec"]["versions"]) > 1 and crd["spec"]["names"]["kind"] in CONVERTED:
                webhook = {"conversionReviewVersions": ["v1"], "clientConfig": self._endpoint("/convert")}
                crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
        return crds

    def objects(self, installation: Installation) -> list[Obj]:
        """The kubelet starts the process when it meets the Deployment's pod."""
        prefix = "prod-kueue" if installation.helm else "kueue"
        selector = ALL_BUT_THE_SYSTEM if installation.everywhere else {"matchLabels": OPTED_IN}
        labels = {"app.kubernetes.io/name": "kueue"}
        pod = {
            "nodeSelector": {"kubernetes.io/hostname": NODE},
            "containers": [{"name": "manager", "image": f"example.invalid/kueue/kueue:{self._version}"}],
            "volumes": [{"name": "config", "configMap": {"name": f"{prefix}-manager-config"}}],
        }
        spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
        settings = {CONFIG_KEY: yaml.safe_dump(_configuration(installation))}
        return [
            manifest("Namespace", NAMESPACE),
            manifest("Secret", "kueue-webhook-server-cert", NAMESPACE, data=self._certificates),
            *(self._hooks(each, selector) for each in self._webhooks),
            manifest("ConfigMap", f"{prefix}-manager-config", NAMESPACE, data=settings),
            manifest("Deployment", f"{prefix}-controller-manager", NAMESPACE, labels=labels, spec=spec),
        ]

    def restart(self, config_map: Obj) -> None:
        self.stop()
        config = yaml.safe_load(config_map["data"][CONFIG_KEY])
        # These come last, so that no setting opens a port beyond loopback.
        config.pop("pprofBindAddress", None)
        config |= {
            "health": {"healthProbeBindAddress": f"127.0.0.1:{self._health_port}"},
            "metrics": {"bindAddress": "0"},
            "webhook": {"host": "127.0.0.1", "port": self._webhook_port, "certDir": str(self._root / "kueue-certs")},
            "featureGates": {**config.get("featureGates", {}), "VisibilityOnDemand": False},
        }
        (self._root / "kueue.json").write_text(json.dumps(config))
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [self._binary, f"--config={self._root / 'kueue.json'}", f"--kubeconfig={self._kubeconfig}"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={"GOGC": "400"},
                preexec_fn=_end_with_parent,
            )
        eventually(self._is_ready, "Kueue", timeout=120, interval=0.1)

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    @property
    def log(self) -> Path:
        return self._root / "kueue.log"

    def _is_ready(self) -> bool:
        if self.process is None or self.process.poll() is not None:
            raise RuntimeError(f"Kueue ended:\n{self.log.read_text()[-2000:]}")
        try:
            with urllib3.HTTPConnectionPool("127.0.0.1", self._health_port, timeout=5, retries=False) as pool:
                return pool.request("GET", "/readyz").status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def _make_certificates(self) -> dict[str, str]:
        """Kueue keeps a certificate that is valid for its Service, so this one covers that and loopback."""
        folder = self._root / "kueue-certs"
        folder.mkdir()
        names = f"IP:127.0.0.1,DNS:kueue-webhook-service.{NAMESPACE}.svc"
        (folder / "ext").write_text(f"subjectAltName={names}\nextendedKeyUsage=serverAuth\n")
        for line in OPENSSL:
            subprocess.run(["openssl", *line.split()], cwd=folder, check=True, capture_output=True)
        files = ("ca.crt", "ca.key", "tls.crt", "tls.key")
        return {name: base64.b64encode((folder / name).read_bytes()).decode() for name in files}

    def _endpoint(self, path: str) -> Obj:
        return {"url": f"https://127.0.0.1:{self._webhook_port}{path}", "caBundle": self._certificates["ca.crt"]}

    def _hooks(self, original: Obj, selector: Obj) -> Obj:
        hooks = copy.deepcopy(original) | {"metadata": {"name": f"kueue-{original['metadata']['name']}"}}
        for hook in hooks["webhooks"]:
            hook |= {"clientConfig": self._endpoint(hook["clientConfig"]["service"]["path"]), "timeoutSeconds": 30}
            if GROUP not in hook["rules"][0]["apiGroups"]:
                hook["namespaceSelector"] = selector
        return hooks


def _documents(file: Path) -> list[Obj]:
    return [each for each in yaml.load_all(file.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)) if each]


def _configuration(installation: Installation) -> Obj:
    workers = {f"Workload.{GROUP}": 5, f"ClusterQueue.{GROUP}": 1, f"LocalQueue.{GROUP}": 1, "Job.batch": 5, "Pod": 5}
    config: Obj = {
        "apiVersion": f"config.{GROUP}/v1beta2",
        "kind": "Configuration",
        "namespace": NAMESPACE,
        "leaderElection": {"leaderElect": False},
        "controller": {"groupKindConcurrency": workers},
        "clientConnection": {"qps": 2000, "burst": 4000},
        "integrations": {"frameworks": [INTEGRATIONS[name] for name in installation.frameworks]},
        "manageJobsWithoutQueueName": installation.label_policy == "None",
    }
    if not installation.everywhere:
        config["managedJobsNamespaceSelector"] = {"matchLabels": OPTED_IN}
    if installation.fair_sharing:
        config["fairSharing"] = {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]}
    if installation.gang_scheduling:
        config["waitForPodsReady"] = {"timeout": "5m"}
    return config
