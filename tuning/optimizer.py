"""AdamW for LoRA, with each A stepped along the principal axes of its inputs.

A few directions hold most of an activation's energy. Plain Adam spends its step on those;
in their own basis its scaling gives the quiet directions a share too.
"""
import torch

A_RATE = 3.0  # A's learning rate, as a multiple of B's


def principal_axes(moments: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name: torch.linalg.eigh(moment).eigenvectors.contiguous() for name, moment in moments.items()}


class Optimizer:
    def __init__(self, lora: dict[str, list[torch.Tensor]], axes: dict[str, torch.Tensor]) -> None:
        self.lora, self.axes = lora, axes
        self.turned = {name: a.detach() @ axes[name] for name, (a, _) in lora.items()}
        self.groups = [list(self.turned.values()), [b for _, b in lora.values()]]
        self.adam = torch.optim.AdamW([{"params": group} for group in self.groups], betas=(0.9, 0.99), weight_decay=0.01, fused=True)

    @torch.no_grad()
    def step(self, rate: float, clip: float) -> float:
        """Apply and clear the gradients, and return their norm before clipping."""
        for name, (a, _) in self.lora.items():
            assert a.grad is not None
            self.turned[name].grad, a.grad = a.grad @ self.axes[name], None
        norm = torch.nn.utils.clip_grad_norm_([p for group in self.groups for p in group], clip)
        self.adam.param_groups[0]["lr"], self.adam.param_groups[1]["lr"] = rate * A_RATE, rate
        self.adam.step()
        self.adam.zero_grad()
        self.turn_back()
        return float(norm)

    @torch.no_grad()
    def turn_back(self) -> None:
        for name, (a, _) in self.lora.items():
            a.copy_(self.turned[name] @ self.axes[name].T)

    def state(self) -> dict:
        return {"weights": self.groups, "adam": self.adam.state_dict()}

    @torch.no_grad()
    def restore(self, state: dict) -> None:
        for group, saved in zip(self.groups, state["weights"], strict=True):
            for weight, value in zip(group, saved, strict=True):
                weight.copy_(value)
        self.adam.load_state_dict(state["adam"])
        self.turn_back()
