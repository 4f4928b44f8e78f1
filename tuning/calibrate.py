"""Measure the mean square of each matrix's inputs, which the Go packer balances before it rounds.

usage: calibrate.py ADAPTER OUT
"""
import sys

import torch
from safetensors.torch import save_file

from llama import Llama
from mix import Mix
from packed import pack_lesson

LESSONS = 8
SHARED_INPUTS = ("k_proj", "v_proj", "up_proj")  # these read what q_proj or gate_proj reads


class Recorder(Llama):
    def __init__(self, adapter: str) -> None:
        super().__init__(adapter)
        self.squares: dict[str, list[torch.Tensor]] = {}

    def record(self, x: torch.Tensor, name: str) -> None:
        # The first token counts too: its few huge inputs make the attention sink, and need precise weights.
        self.squares.setdefault(name, []).append(x.square().mean(0))

    def linear(self, x: torch.Tensor, name: str) -> torch.Tensor:
        if not name.endswith(SHARED_INPUTS):
            self.record(x, name)
        return super().linear(x, name)


@torch.no_grad()
def main(adapter: str, out: str) -> None:
    model, mix = Recorder(adapter), Mix(0, None, [])
    for step in range(LESSONS):
        batch = pack_lesson(model, mix.lesson(step), 300)
        model.record(model.hidden(batch.pack.ids, batch.pack.positions, batch.pack.visible())[batch.rows], "embed_tokens")
    save_file({name: torch.stack(parts).mean(0).bfloat16() for name, parts in model.squares.items()}, out)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
