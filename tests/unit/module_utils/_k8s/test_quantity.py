import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._k8s.quantity import QuantityError, amount_of, canonical, format_amount, value_of


@pytest.mark.parametrize(
    ("text", "rewritten"),
    [("6000m", "6"), ("2048Mi", "2Gi"), ("1.5Gi", "1536Mi"), ("0.5", "500m"), ("1000", "1k"), ("0.1n", "1n"), (0, "0")],
)
def test_the_canonical_text(text, rewritten):
    assert canonical(text) == rewritten


@pytest.mark.parametrize("text", ["", "1GB", "1K", "1 Gi", "1,5", True])
def test_what_is_no_quantity(text):
    with pytest.raises(QuantityError):
        value_of(text)


def test_only_cpu_is_counted_in_thousandths():
    assert [amount_of(resource, "1500m") for resource in ("cpu", "nvidia.com/gpu")] == [1500, 2]


@settings(derandomize=True, database=None, deadline=None)
@given(st.sampled_from(["cpu", "memory", "nvidia.com/gpu"]), st.integers(0, 5000), st.sampled_from([1, 1000, 1 << 30]))
def test_a_formatted_amount_reads_back(resource, count, unit):
    assert amount_of(resource, format_amount(resource, count * unit)) == count * unit
