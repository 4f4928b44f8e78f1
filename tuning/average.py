"""The mean of adapters from one line of training. It keeps most of what they learned, and less of the noise of their steps."""
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file

from files import replace_file


def load(path: Path) -> dict[str, np.ndarray]:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise ValueError(f"{path}: {error}") from error


def average(adapters: list[Path], out: Path) -> None:
    """The result has the last adapter's metadata."""
    loaded = [load(path) for path in adapters]
    shapes = [{name: tensor.shape for name, tensor in tensors.items()} for tensors in loaded]
    for path, shape in zip(adapters, shapes, strict=True):
        if shape != shapes[0]:
            raise ValueError(f"{path} does not have the tensors of {adapters[0]}")
    with safe_open(adapters[-1], "numpy") as file:
        metadata = file.metadata()
    means = {name: np.mean([tensors[name] for tensors in loaded], 0, dtype=np.float32).astype(np.float16) for name in loaded[0]}
    replace_file(out, lambda name: save_file(means, name, metadata))
