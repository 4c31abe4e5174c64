import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evo import Gene, InputError, Rollout
from evo.core.genes import GeneSpace

SPACE = GeneSpace([Gene("a", -2, 6), Gene("fixed", 3, 3), Gene("b", 0.01, 100, log=True)])


def test_genomes_decode_to_physical_values():
    decoded = SPACE.decode(np.array([[0, 0], [0.5, 0.5], [1, 1]]))
    assert decoded == pytest.approx(np.array([[-2, 3, 0.01], [2, 3, 1], [6, 3, 100]]))


@given(st.tuples(st.floats(0, 1), st.floats(0, 1)))
def test_encoding_undoes_decoding_within_bounds(genome):
    params = SPACE.decode(np.array([genome]))
    assert all(
        gene.low <= value <= gene.high for gene, value in zip(SPACE.genes, params[0], strict=True)
    )
    assert SPACE.encode(params)[0] == pytest.approx(genome, abs=1e-12)


@pytest.fixture
def rollout():
    time = np.arange(11) * 0.1
    return Rollout({"time": time, "height": time**2})


def test_a_window_includes_both_ends_despite_rounding(rollout):
    assert rollout.window(0.1, 0.3)["time"] == pytest.approx([0.1, 0.2, 0.3])
    assert rollout.window(0.9).to_frame()["height"].tolist() == pytest.approx([0.81, 1])
    with pytest.raises(InputError, match="runs from 0 to 1 s"):
        rollout.window(2, 3)


def test_terms_cannot_alter_a_rollout(rollout):
    with pytest.raises(ValueError, match="read-only"):
        rollout["height"][0] = 1
