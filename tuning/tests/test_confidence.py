import json
import math
import random

import pytest

np = pytest.importorskip("numpy")
pytest.importorskip("safetensors")

from safetensors import safe_open  # noqa: E402
from safetensors.numpy import save_file  # noqa: E402

import confidence  # noqa: E402


def test_a_fit_finds_the_odds_that_made_the_data():
    rng = random.Random(0)
    signals = [[1, rng.gauss(0, 2), rng.gauss(0, 2)] for _ in range(4000)]
    right = [rng.random() < 1 / (1 + math.exp(-(0.5 + odds))) for _, odds, _ in signals]
    assert confidence.fit(signals, right, {}) == pytest.approx([0.5, 1, 0], abs=0.15)
    assert confidence.fit(signals, right, {1: 0.1, 2: 0.3}) == pytest.approx([0.5, 1, 0.3], abs=0.15)


def test_too_few_wrong_answers_are_refused():
    with pytest.raises(ValueError, match="99 of 100"):
        confidence.fit([[1.0]] * 100, [False] + [True] * 99, {})


def test_storing_keeps_the_tensors_and_other_metadata(tmp_path):
    path = tmp_path / "adapter.safetensors"
    save_file({"a": np.ones(3, np.float16)}, path, {"reads_context": "true"})
    confidence.store(path, [1.5, -2])
    with safe_open(path, "numpy") as file:
        assert (file.metadata()["reads_context"], json.loads(file.metadata()["confidence"])) == ("true", [1.5, -2])
        assert file.get_tensor("a").tolist() == [1, 1, 1]
