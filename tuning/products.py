"""Products with the frozen weights, which are most of a training step: in float32, or about twice as fast in int8."""
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

GROUP = 32  # inputs that are rotated together, so that no outlier sets the scale of its row
WEIGHT_LEVELS = 63  # seven bits, or AVX2 would overflow as it adds pairs of products
INPUT_SQUARES = Path(__file__).parents[1] / "assets" / "calibration.safetensors"

Product = Callable[[torch.Tensor], torch.Tensor]


@functools.cache
def hadamard() -> torch.Tensor:
    return functools.reduce(torch.kron, [torch.tensor([[1.0, 1], [1, -1]])] * (GROUP.bit_length() - 1)) / GROUP**0.5


def rotated(x: torch.Tensor) -> torch.Tensor:
    return (x.reshape(-1, GROUP) @ hadamard()).view(x.shape)


class Int8Product:
    """x wᵀ. Each column of x is first divided by its balance, and that of w multiplied by it."""

    def __init__(self, w: torch.Tensor, balance: torch.Tensor | None = None) -> None:
        self.shrink = None if balance is None else 1 / balance
        w = rotated(w if balance is None else w * balance)
        self.scales = w.abs().amax(1) / WEIGHT_LEVELS
        self.zeros = torch.zeros(len(w), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack((w / self.scales[:, None]).round().to(torch.int8), [512, w.shape[1]])

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        x = rotated(x if self.shrink is None else x * self.shrink)
        scales = torch.maximum(x.amax(1, keepdim=True), -x.amin(1, keepdim=True)).clamp_min_(1e-30) / 127
        codes = torch.addcmul(torch.tensor(128.5), x, 1 / scales, out=x).to(torch.uint8)
        return torch.ops.onednn.qlinear_pointwise(codes, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32,
                                                  "none", [], "").mul_(scales)


def float_products(_: str, w: torch.Tensor) -> tuple[Product, Product]:
    """The products with wᵀ and with w. Both layouts are kept, since BLAS is faster without a transpose."""
    transposed = w.T.contiguous()
    return (lambda x: x @ transposed), (lambda dy: dy @ w)


def int8_products(name: str, w: torch.Tensor) -> tuple[Product, Product]:
    squares = load_file(INPUT_SQUARES)[name].float()
    return Int8Product(w, (squares / w.square().mean(0)).clamp_min(1e-12) ** 0.25), Int8Product(w.T)


class Projection(torch.autograd.Function):
    """x (W + BA)ᵀ with W frozen. B may cover only the first outputs."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, products: tuple[Product, Product], a: torch.Tensor | None, b: torch.Tensor | None) -> torch.Tensor:
        y, ctx.product = products[0](x), products[1]
        if a is not None and b is not None:
            low = x @ a.T
            ctx.save_for_backward(x, low, a, b)
            y[:, :len(b)].addmm_(low, b.T)
        return y

    @staticmethod
    def backward(ctx: Any, dy: torch.Tensor) -> tuple:
        x, low, a, b = ctx.saved_tensors
        adapted = dy[:, :len(b)]
        dlow = adapted @ b
        dx = ctx.product(dy).addmm_(dlow, a) if ctx.needs_input_grad[0] else None
        return dx, None, dlow.T @ x, (low.T @ adapted).T
