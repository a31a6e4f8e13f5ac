import json

import pytest

from plugins.module_utils._k8s.errors import BadInput
from plugins.module_utils._manifests.loading import load_manifests

NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}
TEXT = f"# caf\xe9\r\n{json.dumps({'kind': 'List', 'items': [NAMESPACE]})}\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_a_file_gives_its_objects(tmp_path, encoding):
    (tmp_path / "in.yaml").write_bytes(TEXT.encode(encoding))

    assert load_manifests([str(tmp_path / "in.yaml")]) == [NAMESPACE]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("absent.yaml", "from absent.yaml: No such file"),
        (TEXT, "looks like its content"),
        ("a" * 300, "the given path"),
    ],
)
def test_what_is_no_file_is_explained(source, said):
    with pytest.raises(BadInput, match=said):
        load_manifests([source])
