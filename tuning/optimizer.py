"""Adam for LoRA, in the coordinates in which a step does the most good.

A few directions hold most of the energy of a matrix's inputs, and of its outputs' gradients. Plain Adam spends its step on
those. So A is stepped along the principal axes of the inputs and B along those of the gradients, with longer steps on the
quiet axes, and the ranks are whitened so that they do not all learn the same thing.
"""
import torch
import torch.nn.functional as F

from llama import Lora

A_RATE = 3.0  # A's learning rate, as a multiple of B's
MOMENTUM, MEMORY = 0.9, 0.99
QUIET_POWER, QUIET_FLOOR = 0.25, 0.3  # an axis's step goes by (its energy / the mean + floor) ** -power

Axes = tuple[torch.Tensor, torch.Tensor]  # the axes as columns, and the length of a step along each


class Moments:
    """Gathers what the axes are found from, while some lessons are run."""

    def __init__(self, lora: Lora) -> None:
        self.lora = lora
        self.sums: dict[tuple[str, str], torch.Tensor] = {}

    def add(self, key: tuple[str, str], rows: torch.Tensor) -> None:
        self.sums[key] = rows.T @ rows + self.sums.get(key, 0)

    def watch(self, names: list[str], x: torch.Tensor, y: torch.Tensor) -> None:
        def gradients(dy: torch.Tensor) -> None:
            sizes = [len(self.lora[name][1]) for name in names]
            for name, part in zip(names, dy[:, :sum(sizes)].split(sizes, 1), strict=True):
                self.add((name, "B"), part / part.norm(dim=1, keepdim=True).sqrt().clamp_min(1e-6))

        for name in names:
            self.add((name, "A"), F.normalize(x.detach(), dim=1))  # or the first token's huge activations would be all that is seen
        y.register_hook(gradients)

    def axes(self) -> dict[tuple[str, str], Axes]:
        found = {}
        for key, moment in self.sums.items():
            energies, axes = torch.linalg.eigh(moment)
            found[key] = axes.contiguous(), energies.clamp_min(0) / energies.mean()
        return found


class Optimizer:
    def __init__(self, lora: Lora, axes: dict[tuple[str, str], Axes]) -> None:
        self.factors = [(wide(side, weight.data), axes[name, side], A_RATE if side == "A" else 1.0)
                        for name, pair in lora.items() for side, weight in zip("AB", pair, strict=True)]
        # For each factor, running means of the gradient, of its square by axis, and of the products of its ranks.
        self.state = [(torch.zeros(w.shape), torch.zeros(w.shape[1]), torch.zeros(len(w), len(w))) for w, _, _ in self.factors]

    @torch.no_grad()
    def step(self, gradients: list[torch.Tensor], step: int, rate: float, clip: float) -> float:
        """Apply the gradients of each A and B in turn, and return their norm before clipping."""
        norm = float(torch.stack([gradient.norm() for gradient in gradients]).norm())
        for n, (weight, (axes, energies), speed) in enumerate(self.factors):
            mean, squares, ranks = self.state[n]
            gradient = wide("AB"[n % 2], gradients[n]) @ axes * (clip / max(norm, clip))
            mean.lerp_(gradient, 1 - MOMENTUM)
            spread = (squares.lerp_(gradient.square().mean(0), 1 - MEMORY) / (1 - MEMORY**step)).sqrt() + 1e-8
            gradient /= spread
            sizes, turn = torch.linalg.eigh(ranks.lerp_(gradient @ gradient.T / len(axes), 1 - MEMORY) / (1 - MEMORY**step))
            whitened = (turn * (sizes + 1e-3).rsqrt()) @ turn.T @ (mean / spread)
            lengths = ((energies + QUIET_FLOOR) / (1 + QUIET_FLOOR)) ** -QUIET_POWER
            weight.sub_((whitened * lengths) @ axes.T, alpha=rate * speed / (1 - MOMENTUM**step))
        return norm


def wide(side: str, factor: torch.Tensor) -> torch.Tensor:
    """A view with a row for each rank."""
    return factor if side == "A" else factor.T
