"""The loss of a lesson, in one pass that skips the work that no answer depends on.

llama.py is the plain statement of the model, and a test holds this file to it.
"""
from dataclasses import dataclass

import torch
import torch.nn.functional as F

import prompt
from lesson import Lesson
from llama import Llama, Pack

CHUNK_TOKENS = 96  # queries that share one attention call
LEARNT = 0.002  # a token with less loss than this sends no gradient through the vocabulary


@dataclass
class Batch:
    pack: Pack
    rows: list[int]  # the tokens that predict an answer token
    targets: list[int]
    owners: list[int]  # the example of each row
    examples: int


def pack_lesson(model: Llama, lesson: Lesson, request_tokens: int) -> Batch:
    """Lay out the tools once, then examples until their tokens pass the budget."""
    turns, spent = [], 0
    for example in lesson.examples:
        if spent > request_tokens:
            break
        turn, answer = model.encode(prompt.turn_text(example.query)), model.encode(prompt.answer_text(example.calls))
        if example.name_only and example.calls:
            answer = answer[:len(model.encode(f'[{{"name":"{example.calls[0]["name"]}'))]
        turns.append((turn, answer, example.shown))
        spent += len(turn) + len(answer)
    batch = Batch(Pack(model.encode(prompt.HEADER)), [], [], [], len(turns))
    segments, room = {}, prompt.TURN_START - len(batch.pack.ids)
    for i in sorted({i for _, _, shown in turns for i in shown}):
        ids = model.encode(prompt.tool_text(lesson.tools[i]))
        if len(ids) > room:
            raise ValueError(f"tool {lesson.tools[i]['name']} has {len(ids)} tokens, and the model reads at most {room}")
        segments[i] = batch.pack.add(ids, prompt.TURN_START - len(ids), [])
    for owner, (turn, answer, shown) in enumerate(turns):
        first = len(batch.pack.ids) + len(turn) - 1
        batch.rows += range(first, first + len(answer))
        batch.targets += answer
        batch.owners += [owner] * len(answer)
        batch.pack.add(turn + answer[:-1], prompt.TURN_START, [segments[i] for i in shown])
    return batch


def attention_chunks(pack: Pack, group: int) -> list[tuple[int, torch.Tensor, torch.Tensor]]:
    """Cut the queries into runs, each with the keys that it sees and its mask, repeated for a group of heads."""
    cuts = [0]
    for i in range(1, len(pack.ids)):
        before, after = pack.owner[i - 1], pack.owner[i]
        tools_end = bool(pack.sees[before]) != bool(pack.sees[after])
        if before != after and (i - cuts[-1] >= CHUNK_TOKENS or tools_end):
            cuts.append(i)
    visible, chunks = pack.visible(), []
    for start, end in zip(cuts, [*cuts[1:], len(pack.ids)], strict=True):
        keys = visible[start:end].any(0).nonzero()[:, 0]
        bias = torch.where(visible[start:end, keys], 0.0, float("-inf"))
        chunks.append((end - start, keys, bias.repeat_interleave(group, 0)))
    return chunks


def seen(heads: torch.Tensor, keys: torch.Tensor) -> torch.Tensor:
    return heads.index_select(0, keys).transpose(0, 1)[None]


class Projection(torch.autograd.Function):
    """x (W + BA)ᵀ with W frozen. Both layouts of W are kept, since BLAS is faster without a transpose."""

    @staticmethod
    def forward(ctx: torch.autograd.function.FunctionCtx, x: torch.Tensor, w: torch.Tensor, transposed: torch.Tensor,
                a: torch.Tensor | None, b: torch.Tensor | None) -> torch.Tensor:
        y = x @ transposed
        if a is None or b is None:
            ctx.save_for_backward(w)
            return y
        low = x @ a.T
        ctx.save_for_backward(w, x, low, a, b)
        return y.addmm_(low, b.T)

    @staticmethod
    def backward(ctx: torch.autograd.function.FunctionCtx, dy: torch.Tensor) -> tuple:
        w, *adapted = ctx.saved_tensors  # type: ignore[attr-defined]
        if not adapted:
            return dy @ w, None, None, None, None
        x, low, a, b = adapted
        dlow = dy @ b
        return (dy @ w).addmm_(dlow, a), None, None, dlow.T @ x, (low.T @ dy).T.contiguous()


class PackedModel:
    def __init__(self, model: Llama) -> None:
        self.model = model
        self.transposed = {name: w.T.contiguous() for name, w in model.w.items() if w.dim() == 2}
        self.moments: dict[str, torch.Tensor] | None = None  # when set, gathers xᵀx of each adapted input

    def linear(self, x: torch.Tensor, name: str) -> torch.Tensor:
        if self.moments is not None and name in self.model.lora:
            unit = F.normalize(x, dim=1)  # or the first token's huge activations would be all that is seen
            self.moments[name] = unit.T @ unit + self.moments.get(name, 0)
        return Projection.apply(x, self.model.w[name], self.transposed[name], *self.model.lora.get(name, (None, None)))

    def hidden(self, pack: Pack, rows: list[int]) -> torch.Tensor:
        model, count = self.model, len(pack.ids)
        heads, kv_heads = model.config["num_attention_heads"], model.config["num_key_value_heads"]
        x = model.w["embed_tokens"][torch.tensor(pack.ids)]
        size, group = x.shape[1] // heads, heads // kv_heads
        cos, sin = (t[:, None] for t in model.rotation(pack.positions))
        chunks = attention_chunks(pack, group)
        for i in range(model.layers):
            layer = f"layers.{i}."
            h = model.norm(x, layer + "input_layernorm")
            q, k, v = (self.linear(h, f"{layer}self_attn.{n}_proj").view(count, -1, size) for n in "qkv")
            q, k = (torch.addcmul(t * cos, t.roll(size // 2, -1), sin) for t in (q, k))
            q = q.view(count, kv_heads, group, size).transpose(0, 1).reshape(1, kv_heads, -1, size)
            parts = [F.scaled_dot_product_attention(part, seen(k, keys), seen(v, keys), bias)
                     for part, (_, keys, bias) in zip(q.split([n * group for n, _, _ in chunks], 2), chunks, strict=True)]
            h = torch.cat(parts, 2).view(kv_heads, count, -1).transpose(0, 1).flatten(1)
            if i == model.layers - 1:
                x, h = x[rows], h[rows]
            x = x + self.linear(h, layer + "self_attn.o_proj")
            h = model.norm(x, layer + "post_attention_layernorm")
            h = F.silu(self.linear(h, layer + "mlp.gate_proj")) * self.linear(h, layer + "mlp.up_proj")
            x = x + self.linear(h, layer + "mlp.down_proj")
        return model.norm(x, "norm")

    def losses(self, batch: Batch) -> list[float]:
        """Return each example's loss. Unless gradients are off, add that of their sum to the adapter's."""
        hidden = self.hidden(batch.pack, batch.rows)
        targets, embedding = torch.tensor(batch.targets), self.model.w["embed_tokens"]
        scores = (hidden.detach() @ self.transposed["embed_tokens"]).log_softmax(-1)
        loss = -scores.gather(1, targets[:, None])[:, 0]
        if hidden.requires_grad:
            teaching = loss > LEARNT
            gradient = torch.zeros_like(hidden)
            gradient[teaching] = scores[teaching].exp_() @ embedding - embedding[targets[teaching]]
            hidden.backward(gradient)
        return torch.zeros(batch.examples).index_add_(0, torch.tensor(batch.owners), loss).tolist()
