"""The sandbox as a test sees it: a control plane, the stand-in, and ways to set both up."""

import uuid
from contextlib import contextmanager

from tests.sandbox.audit import Audit
from tests.sandbox.control_plane import SET_UP, STAND_IN, TESTER, ControlPlane
from tests.sandbox.crds import Crds
from tests.sandbox.objects import kueue_resource, manifest, namespace
from tests.sandbox.stand_in.catalog import MARKETPLACE, OWN, PACKAGES, SOURCE, catalog_objects
from tests.sandbox.stand_in.companions import OPERAND_KINDS
from tests.sandbox.stand_in.loop import StandIn
from tests.sandbox.stand_in.openshift_ai import initial_objects
from tests.sandbox.waiting import eventually

ACCOUNTS = "test-accounts"
RBAC = "rbac.authorization.k8s.io"
# The last whose catalog has every RHBoK channel.
OPENSHIFT = "4.19"
FRAMEWORKS = ("BatchJob", "RayCluster", "RayJob")


@contextmanager
def started_sandbox(root):
    with ControlPlane(root) as plane:
        sandbox = Sandbox(plane)
        try:
            yield sandbox
        finally:
            sandbox.stand_in.stop()


class Sandbox:
    def __init__(self, plane):
        self.plane = plane
        self.url, self.ca, self.token = plane.url, plane.ca, plane.tokens[TESTER]
        self.kubeconfig = plane.write_kubeconfig(plane.root / "kubeconfig", self.token)
        self.api = plane.api(SET_UP)
        self.crds = Crds(plane.etcd, self.api)
        self.stand_in = StandIn(plane.etcd, plane.api(STAND_IN), self.crds)

    def reset(self, *, olm=False, rhbok=None, operators=(), openshift_ai=None, crds=(), frameworks=FRAMEWORKS):
        """`olm` may be an OpenShift version, which decides the channels that the catalog offers."""
        with self.stand_in.restarted():
            self.plane.wipe()
            self.crds.asked_for.clear()
            self.crds.install(*crds)
            if olm or rhbok or operators or openshift_ai:
                self._become_openshift(olm if isinstance(olm, str) else OPENSHIFT)
            if rhbok or OPERAND_KINDS.keys() & set(operators):
                operators = ["cert-manager", *operators]
            for key in operators:
                self.subscribe(key)
            if rhbok:
                self.subscribe("rhbok", f"stable-v{rhbok}")
            if openshift_ai:
                self.subscribe("openshift-ai", f"stable-{openshift_ai}")
            self.stand_in.settle()
            for key in OPERAND_KINDS.keys() & set(operators):
                self.api.create(manifest(OPERAND_KINDS[key], "cluster", spec={"managementState": "Managed"}))
            if rhbok and frameworks:
                self.api.create(kueue_resource(frameworks))
            if openshift_ai:
                self.api.apply(*initial_objects())
            self.stand_in.settle()
            self.crds.remove_unasked()
        return self

    def _become_openshift(self, version):
        self.crds.install("olm", "package-server", "openshift/ClusterVersion", "openshift/Route")
        release = {"version": f"{version}.0", "image": "example.com/stand-in"}
        status = {"desired": release, "availableUpdates": [], "observedGeneration": 1, "versionHash": "stand-in"}
        self.api.apply(
            manifest("ClusterVersion", "version", spec={"clusterID": str(uuid.uuid4())}, status=status),
            namespace(MARKETPLACE),
            *catalog_objects(version),
        )

    def subscribe(self, key, channel=None, **spec):
        """Subscribes to an operator as its manual says. The stand-in does the rest."""
        package = PACKAGES[key]
        targets = {"targetNamespaces": [package.namespace]} if OWN in package.modes else {}
        source = {"name": package.name, "source": SOURCE, "sourceNamespace": MARKETPLACE}
        spec = {**source, "channel": channel or list(package.channels)[-1], "installPlanApproval": "Automatic", **spec}
        self.api.apply(
            namespace(package.namespace),
            manifest("OperatorGroup", package.namespace, package.namespace, spec=targets),
            manifest("Subscription", package.name, package.namespace, spec=spec),
        )

    def audit(self):
        return Audit(self.plane.audit_log)

    def account(self, name, rules=()):
        """The token of a new service account that has these cluster-wide RBAC rules."""
        subject = {"kind": "ServiceAccount", "name": name, "namespace": ACCOUNTS}
        role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": f"test-{name}"}
        proof = {"nonResourceURLs": [f"/bound/{name}"], "verbs": ["get"]}
        self.api.apply(
            namespace(ACCOUNTS),
            manifest("ServiceAccount", name, ACCOUNTS),
            manifest("ClusterRole", role["name"], rules=[*rules, proof]),
            manifest("ClusterRoleBinding", role["name"], roleRef=role, subjects=[subject]),
        )
        review = {
            "spec": {
                "user": f"system:serviceaccount:{ACCOUNTS}:{name}",
                "nonResourceAttributes": {"path": f"/bound/{name}", "verb": "get"},
            }
        }
        reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        eventually(lambda: self.api.request("POST", reviews, review)["status"]["allowed"], f"the rights of {name}")
        path = f"/api/v1/namespaces/{ACCOUNTS}/serviceaccounts/{name}/token"
        return self.api.request("POST", path, {"spec": {}})["status"]["token"]

    def kubeconfig_for(self, name, token=None, server=None):
        """Another kubeconfig: for an account's token, or for a proxy in front of the server."""
        return self.plane.write_kubeconfig(self.plane.root / f"kubeconfig-{name}", token or self.token, server)
