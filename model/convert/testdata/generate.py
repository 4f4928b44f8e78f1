"""Write one tiny Needle 2 checkpoint in each form that NumPy pickles it. Needs numpy and ml_dtypes."""

import gzip
import math
import pickle
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ml_dtypes
import numpy as np

LAYERS, WIDTH, HEAD, LANES = 2, 16, 8, 2
CONFIG = {
    "vocab_size": 512, "d_model": WIDTH, "num_heads": 2, "num_kv_heads": 1, "num_layers": LAYERS,
    "max_seq_len": 64, "mhc_lanes": LANES, "engram_layers": (), "weight_bits": "embedding/embedding=3,default=2",
}  # fmt: skip
NORMS = ("ZCRMSNorm_0", "post_attn_norm", "pre_hada_norm")
MATRICES = {"q_proj": WIDTH, "k_proj": HEAD, "v_proj": HEAD, "gate_proj": WIDTH, "out_proj": WIDTH}


def ramp(*shape: int) -> np.ndarray:
    """Values that every float type holds exactly, and that a test can recompute from their index."""
    return ((np.arange(math.prod(shape)) % 61 - 30) / 32).reshape(shape)


def checkpoint(cast: Callable[[np.ndarray], np.ndarray], config: object = CONFIG) -> dict[str, Any]:
    def stacked(*shape: int) -> np.ndarray:
        return cast(ramp(LAYERS, *shape))

    attention = {name: {"kernel": stacked(WIDTH, size)} for name, size in MATRICES.items()}
    attention |= {name: {"scale": stacked(HEAD)} for name in ("q_norm", "k_norm")}
    block: dict[str, Any] = {name: {"scale": stacked(WIDTH)} for name in NORMS}
    block |= {"self_attn": attention, "attn_gate": stacked()}
    block["hadamard_mlp"] = {name: stacked(WIDTH) for name in ("d1", "d2", "d3")}
    stack: dict[str, Any] = {"layers": {"block": block}, "final_norm": {"scale": cast(ramp(WIDTH))}}
    for name, shape in (("pre", [LANES]), ("post", [LANES]), ("res", [LANES, LANES])):
        stack[f"mhc_a_{name}"], stack[f"mhc_b_{name}"] = stacked(), stacked(*shape)
        stack[f"mhc_phi_{name}"] = stacked(LANES * WIDTH, math.prod(shape))
    params = {"embedding": {"embedding": cast(ramp(512, WIDTH))}, "stack": stack, "log_temp": np.float32(1)}
    return {"format_version": 2, "params": params, "config": config, "step": np.int64(7), "run": {"path": Path("x")}}


def save(name: str, value: object, protocol: int) -> None:
    (Path(__file__).parent / f"{name}.pkl.gz").write_bytes(gzip.compress(pickle.dumps(value, protocol), mtime=0))


def main() -> None:
    save("float16", checkpoint(lambda a: a.astype(np.float16)), 4)
    save("protocol3", checkpoint(lambda a: a.astype(np.float32)), 3)
    save("protocol5", checkpoint(lambda a: a.astype(np.float16)), 5)
    save("fortran4", checkpoint(lambda a: a.astype(np.float32, order="F")), 4)
    save("fortran5", checkpoint(lambda a: a.astype(np.float16, order="F")), 5)
    save("bfloat16", checkpoint(lambda a: a.astype(ml_dtypes.bfloat16), SimpleNamespace(**CONFIG)), 4)
    factors = {"A": ramp(LAYERS, WIDTH, 1).astype(np.float32), "B": ramp(LAYERS, 1, HEAD).astype(np.float32)}
    save("adapter", {"lora": {"stack/layers/block/self_attn/k_proj/kernel": factors}, "scale": 2.0, "qat_bits": 4}, 4)


if __name__ == "__main__":
    main()
