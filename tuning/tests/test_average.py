import pytest

np = pytest.importorskip("numpy")
pytest.importorskip("safetensors")

from safetensors import safe_open  # noqa: E402
from safetensors.numpy import save_file  # noqa: E402

import tune  # noqa: E402


def adapter(path, values, confidence="[1]"):
    save_file({"a": np.array(values, np.float16)}, path, {"confidence": confidence})
    return str(path)


def test_the_mean_may_replace_an_adapter_and_has_the_last_ones_metadata(tmp_path):
    first, last = adapter(tmp_path / "first", [1, 4]), adapter(tmp_path / "last", [2, 0], "[2]")
    tune.main(["average", first, last, "--out", first])
    with safe_open(first, "numpy") as file:
        assert (file.get_tensor("a").tolist(), file.metadata()) == ([1.5, 2], {"confidence": "[2]"})


def test_adapters_of_other_shapes_are_refused(tmp_path):
    with pytest.raises(SystemExit, match="long does not have the tensors"):
        tune.main(["average", adapter(tmp_path / "short", [1]), adapter(tmp_path / "long", [1, 2]), "--out", str(tmp_path / "out")])


def test_a_file_that_is_no_adapter_is_named(tmp_path):
    (tmp_path / "notes").write_text("not tensors")
    with pytest.raises(SystemExit, match="notes"):
        tune.main(["average", str(tmp_path / "notes"), "--out", str(tmp_path / "out")])
