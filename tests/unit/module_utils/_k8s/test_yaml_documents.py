import sys

import pytest

from plugins.module_utils._k8s.errors import BadInput
from plugins.module_utils._k8s.yaml_documents import items_of, parse_yaml


def test_values_are_typed_as_kubernetes_types_them():
    text = "---\n---\nmode: 0644\nday: 2026-01-31\nsign: =\nflag: yes\n"

    assert parse_yaml(text, "it") == [{"mode": 420, "day": "2026-01-31", "sign": "=", "flag": True}]


def test_an_error_has_the_place_and_not_the_text():
    with pytest.raises(BadInput) as raised:
        parse_yaml("a: b\ntoken: SECRET: c\n", "The file")

    assert str(raised.value) == "The file is not valid YAML at line 2, column 14. Correct the file."


def test_without_pyyaml_the_error_names_the_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "yaml", None)

    with pytest.raises(BadInput, match="needs the Python package PyYAML"):
        parse_yaml("a: b", "The file")


@pytest.mark.parametrize(
    ("document", "items"),
    [
        ({"kind": "List", "items": [{"a": 1}, 2]}, [{"a": 1}, 2]),
        ({"kind": "List", "items": None}, []),
        (
            {"apiVersion": "v1", "kind": "NodeList", "items": [{}, {"kind": "Pod"}]},
            [{"apiVersion": "v1", "kind": "Node"}, {"kind": "Pod"}],
        ),
        ({"kind": "AllowList", "spec": {}}, None),
        ({"kind": "Node", "items": []}, None),
        ("List", None),
    ],
)
def test_only_a_list_has_items(document, items):
    assert items_of(document) == items
