from plugins.module_utils._k8s.kinds import PLACEHOLDER_QUEUE
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.api_versions import INTERNAL_VERSION
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._gitops.export import export
from tests.sandbox.objects import manifest


def test_an_export_never_hands_the_placeholder_to_a_layout():
    fields = {"apiVersion": INTERNAL_VERSION}
    objects = [
        manifest("ResourceFlavor", "cpus", spec={}, **fields),
        manifest("ClusterQueue", PLACEHOLDER_QUEUE, spec={"stopPolicy": "Hold"}, **fields),
        manifest("LocalQueue", PLACEHOLDER_QUEUE, "team-a", spec={"clusterQueue": PLACEHOLDER_QUEUE}, **fields),
    ]
    exported = export(Snapshot().changed(objects), Installation(), "default")
    assert (exported.layout, exported.manifests) == ({"flavors": [{"name": "cpus"}]}, [])
    assert len(exported.left_out) == 2
