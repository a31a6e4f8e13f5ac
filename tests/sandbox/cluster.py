"""The sandbox as a test sees it: a control plane, the stand-in, and ways to set both up."""

from tests.sandbox.audit import Audit
from tests.sandbox.control_plane import SET_UP, TESTER
from tests.sandbox.crds import Crds
from tests.sandbox.objects import manifest, namespace
from tests.sandbox.waiting import eventually

ACCOUNTS = "test-accounts"
RBAC = "rbac.authorization.k8s.io"


class Sandbox:
    def __init__(self, plane):
        self.plane = plane
        self.url, self.ca, self.token = plane.url, plane.ca, plane.tokens[TESTER]
        self.kubeconfig = plane.write_kubeconfig(plane.root / "kubeconfig", self.token)
        self.api = plane.api(SET_UP)
        self.crds = Crds(plane.etcd, self.api)

    def reset(self, *, rhbok=None, crds=()):
        self.plane.wipe()
        self.crds.asked_for.clear()
        if rhbok:
            kueue = {"1.0": "0.11", "1.1": "0.12", "1.2": "0.14", "1.3": "0.16", "1.4": "0.18"}[rhbok]
            crds = [*crds, f"rhbok-{rhbok}", f"kueue-{kueue}"]
        self.crds.install(*crds)
        self.crds.remove_unasked()
        return self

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
