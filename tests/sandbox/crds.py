"""Installing and removing CRDs, straight in etcd.

Through the API a large CRD takes seconds to validate, and the first writes to its kind are held back for two more.
"""

import json
import uuid

from tests.sandbox.api import ApiError
from tests.sandbox.control_plane import CRD_KEYS
from tests.sandbox.crd_sets import crds_of
from tests.sandbox.waiting import eventually

LONG_AGO = "2020-01-01T00:00:00Z"


class Crds:
    def __init__(self, etcd, api):
        self._etcd, self._api = etcd, api
        self._installed = {}
        self.asked_for = set()

    def install(self, *sets, without=(), owner=None):
        """Returns whether anything changed. Objects of a kind stay when its CRD is swapped for another version."""
        wanted = [crd for name in sets for crd in crds_of(name) if crd["spec"]["names"]["kind"] not in without]
        revisions = self._etcd.revisions()
        stale = {}
        for crd in wanted:
            name = crd["metadata"]["name"]
            source, revision = self._installed.get(name, (None, None))
            current = revisions.get(CRD_KEYS + name)
            # A test's own edit of a CRD lasts until the next reset.
            if source != (id(crd), owner) or not current or (current != revision and name not in self.asked_for):
                stale[name] = crd
            self.asked_for.add(name)
        self.remove(name for name in stale if CRD_KEYS + name in revisions)
        for name, crd in stale.items():
            revision = self._etcd.put(CRD_KEYS + name, json.dumps(_established(crd, owner)))
            self._installed[name] = ((id(crd), owner), revision)
        if stale:
            eventually(lambda: self._are_served(stale.values()), f"the CRDs {', '.join(stale)}")
        return bool(stale)

    def remove(self, names):
        if names := set(names):
            self._etcd.delete(CRD_KEYS + name for name in names)
            eventually(
                lambda: names.isdisjoint(f"{each.plural}.{each.group}" for each in self._api.discover()),
                f"the CRDs {', '.join(names)} to go",
            )

    def remove_unasked(self):
        present = {key.removeprefix(CRD_KEYS) for key in self._etcd.revisions() if key.startswith(CRD_KEYS)}
        self.remove(present - self.asked_for)

    def _are_served(self, crds):
        """Both forms of discovery must know them, and each follows the CRDs at its own pace."""
        wanted = {
            (f"{crd['spec']['group']}/{version['name']}", crd["spec"]["names"]["plural"])
            for crd in crds
            for version in crd["spec"]["versions"]
            if version["served"]
        }
        if not wanted <= {(each.api_version, each.plural) for each in self._api.discover()}:
            return False
        groups = self._api.request("GET", "/apis")["groups"]
        listed = {version["groupVersion"] for group in groups for version in group["versions"]}
        try:
            return wanted <= {
                (api_version, resource["name"])
                for api_version in listed & {api_version for api_version, _ in wanted}
                for resource in self._api.request("GET", f"/apis/{api_version}")["resources"]
            }
        except ApiError:
            return False


def _established(crd, owner):
    spec = crd["spec"]
    names = {"listKind": f"{spec['names']['kind']}List", "singular": spec["names"]["kind"].lower(), **spec["names"]}
    metadata = {"name": crd["metadata"]["name"], "uid": str(uuid.uuid4()), "creationTimestamp": LONG_AGO}
    conditions = [
        {"type": kind, "status": "True", "reason": reason, "message": message, "lastTransitionTime": LONG_AGO}
        for kind, reason, message in (
            ("NamesAccepted", "NoConflicts", "no conflicts found"),
            ("Established", "InitialNamesAccepted", "the initial names have been accepted"),
        )
    ]
    stored = [version["name"] for version in spec["versions"] if version["storage"]]
    return {
        **crd,
        "metadata": {**metadata, "generation": 1, "ownerReferences": [owner] if owner else []},
        "spec": {**spec, "names": names},
        "status": {"acceptedNames": names, "conditions": conditions, "storedVersions": stored},
    }
