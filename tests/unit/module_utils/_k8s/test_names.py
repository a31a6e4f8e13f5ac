import pytest

from plugins.module_utils._k8s.names import DNS_LABEL, DNS_SUBDOMAIN, LABEL_VALUE, QUALIFIED_NAME


@pytest.mark.parametrize(
    ("syntax", "valid", "invalid"),
    [
        (DNS_LABEL, ["a", "0-a", "a" * 63], ["", "A", "a.b", "-a", "a-", "a\n", "a" * 64]),
        (DNS_SUBDOMAIN, ["a", "a.b-c.d", "a" * 253], ["", "a..b", "a.", "a_b", "a/b", "a" * 254]),
        (
            QUALIFIED_NAME,
            ["cpu", "A_b.c", "nvidia.com/gpu", f"{'a' * 253}/{'b' * 63}"],
            ["", "/a", "a/", "a/b/c", "Nvidia.com/gpu", f"{'a' * 254}/b", "b" * 64],
        ),
        (LABEL_VALUE, ["", "1.10", "A_b", "a" * 63], ["a/b", "_a", "a b", "\u00e9", "a" * 64]),
    ],
)
def test_a_syntax_takes_what_kubernetes_takes(syntax, valid, invalid):
    assert [text for text in valid + invalid if syntax.matches(text)] == valid
