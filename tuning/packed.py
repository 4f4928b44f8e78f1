"""The loss of a lesson, in one pass that skips the work that no answer depends on.

llama.py is the plain statement of the model, and a test holds this file to it.
"""
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F

import products
import prompt
from lesson import Example, Lesson, Turn
from llama import Llama, Lora, Pack

CHUNK_TOKENS = 96  # queries that share one attention call
GROUPS = (("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"), ("self_attn.o_proj",), ("mlp.gate_proj", "mlp.up_proj"),
          ("mlp.down_proj",))  # of matrices that read one input
LEARNT = 0.002  # a token with less loss than this sends no gradient through the vocabulary


@dataclass
class Batch:
    pack: Pack
    rows: list[int]  # the tokens that predict an answer token
    targets: list[int]
    owners: list[int]  # the example of each row
    examples: int


def slip_tokens(model: Llama, turn: Turn) -> list[int]:
    if not turn.slip:
        return []
    text = prompt.answer_text(turn.calls)
    start = text.index(f'"{turn.slip}":', text.index('"arguments":')) + 1
    offsets = model.tokenizer.encode(text, add_special_tokens=False).offsets
    return [i for i, (begin, _) in enumerate(offsets) if start <= begin < start + len(turn.slip)]


def spell(model: Llama, example: Example) -> tuple[list[int], list[int]]:
    """An example's tokens from its facts on, and the places of those that are learnt."""
    ids = model.encode(prompt.facts_text(example.facts))
    learnt: list[int] = []
    for n, turn in enumerate(example.turns):
        ids += model.encode("\n" * (n > 0)) + model.encode(prompt.turn_text(turn))
        answer = model.encode(prompt.answer_text(turn.calls))
        if example.name_only and turn.calls:
            answer = answer[:len(model.encode(f'[{{"name":"{turn.calls[0]["name"]}'))]
        slip = slip_tokens(model, turn)
        learnt += (len(ids) + i for i in range(len(answer) * turn.learnt) if i not in slip)
        ids += answer
    return ids, learnt


def pack_lesson(model: Llama, lesson: Lesson, request_tokens: int) -> Batch:
    """Lay out the tools and system texts once, then examples until their tokens pass the budget."""
    spelt, spent = [], 0
    for example in lesson.examples:
        if spent > request_tokens:
            break
        ids, learnt = spell(model, example)
        sinks = [prompt.tool_text(lesson.tools[i]) for i in example.shown] + [prompt.system_text(example.system)] * bool(example.system)
        spelt.append((ids, learnt, sinks))
        spent += len(ids)
    batch = Batch(Pack(model.encode(prompt.HEADER)), [], [], [], len(spelt))
    segments, room = {}, prompt.TURN_START - len(batch.pack.ids)
    for text in dict.fromkeys(text for _, _, sinks in spelt for text in sinks):
        ids = model.encode(text)
        if len(ids) > room:
            raise ValueError(f"{text[:60]!r}... has {len(ids)} tokens, and the model reads at most {room}")
        segments[text] = batch.pack.add(ids, prompt.TURN_START - len(ids), [])
    for owner, (ids, learnt, sinks) in enumerate(spelt):
        batch.rows += [len(batch.pack.ids) + place - 1 for place in learnt]
        batch.targets += [ids[place] for place in learnt]
        batch.owners += [owner] * len(learnt)
        batch.pack.add(ids[:-1], prompt.TURN_START, [segments[text] for text in sinks])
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


class Gated(torch.autograd.Function):
    """silu(gate) * up, for the two halves of one tensor."""

    @staticmethod
    def forward(ctx: Any, both: torch.Tensor) -> torch.Tensor:
        gate, up = both.chunk(2, 1)
        opened = F.silu(gate)
        ctx.save_for_backward(gate, up, opened)
        return opened * up

    @staticmethod
    def backward(ctx: Any, dy: torch.Tensor) -> torch.Tensor:
        gate, up, opened = ctx.saved_tensors
        both = dy.new_empty(len(dy), 2 * dy.shape[1])
        dgate, dup = both.chunk(2, 1)
        torch.ops.aten.silu_backward.grad_input(torch.mul(dy, up, out=dgate), gate, grad_input=dgate)
        torch.mul(dy, opened, out=dup)
        return both


class Normalised(torch.autograd.Function):
    """RMS norm with a frozen weight."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, weight: torch.Tensor, epsilon: float) -> torch.Tensor:
        scale = torch.rsqrt(torch.linalg.vector_norm(x, dim=1, keepdim=True).square() / x.shape[1] + epsilon)
        ctx.save_for_backward(x, weight, scale)
        return (x * scale).mul_(weight)

    @staticmethod
    def backward(ctx: Any, dy: torch.Tensor) -> tuple:
        x, weight, scale = ctx.saved_tensors
        dx = dy * weight
        return dx.addcmul_(x, (dx * x).mean(1, keepdim=True) * -scale.square()).mul_(scale), None, None


class PackedModel:
    """The model's frozen weights, ready for speed. It is safe to use from several threads."""

    def __init__(self, model: Llama, int8: bool = False) -> None:
        self.model = model
        prepare = products.int8_products if int8 else products.float_products
        self.groups = {f"layers.{i}.{group[0]}": [f"layers.{i}.{name}" for name in group] for i in range(model.layers) for group in GROUPS}
        self.products = {first: prepare(first, torch.cat([model.w[name] for name in names])) for first, names in self.groups.items()}
        self.vocabulary = products.float_products("", model.w["embed_tokens"])
        self.watch: Callable[[list[str], torch.Tensor, torch.Tensor], None] | None = None  # is shown adapted inputs and outputs

    def linear(self, x: torch.Tensor, first: str, lora: Lora) -> torch.Tensor:
        names = [name for name in self.groups[first] if name in lora]
        if not names:
            return products.Projection.apply(x, self.products[first], None, None)
        y = products.Projection.apply(x, self.products[first], torch.cat([lora[name][0] for name in names]),
                                      torch.block_diag(*(lora[name][1] for name in names)))
        if self.watch:
            self.watch(names, x, y)
        return y

    def hidden(self, pack: Pack, rows: list[int], lora: Lora) -> torch.Tensor:
        model, count, epsilon = self.model, len(pack.ids), self.model.config["rms_norm_eps"]
        heads, kv_heads = model.config["num_attention_heads"], model.config["num_key_value_heads"]
        x = model.w["embed_tokens"][torch.tensor(pack.ids)]
        size, group = x.shape[1] // heads, heads // kv_heads
        cos, sin = (t[:, None] for t in model.rotation(pack.positions))
        chunks = attention_chunks(pack, group)
        for i in range(model.layers):
            layer = f"layers.{i}."
            h = self.linear(Normalised.apply(x, model.w[layer + "input_layernorm"], epsilon), layer + "self_attn.q_proj", lora)
            qk, v = h.view(count, -1, size).split([heads + kv_heads, kv_heads], 1)
            q, k = torch.addcmul(qk * cos, qk.roll(size // 2, -1), sin).split([heads, kv_heads], 1)
            q = q.reshape(count, kv_heads, group, size).transpose(0, 1).reshape(1, kv_heads, -1, size)
            parts = [F.scaled_dot_product_attention(part, seen(k, keys), seen(v, keys), bias)
                     for part, (_, keys, bias) in zip(q.split([n * group for n, _, _ in chunks], 2), chunks, strict=True)]
            h = torch.cat(parts, 2).view(kv_heads, count, -1).transpose(0, 1).flatten(1)
            if i == model.layers - 1:
                x, h = x[rows], h[rows]
            x = x + self.linear(h, layer + "self_attn.o_proj", lora)
            h = self.linear(Normalised.apply(x, model.w[layer + "post_attention_layernorm"], epsilon), layer + "mlp.gate_proj", lora)
            x = x + self.linear(Gated.apply(h), layer + "mlp.down_proj", lora)
        return model.norm(x, "norm")

    def losses(self, batch: Batch, lora: Lora) -> list[float]:
        """Return each example's loss. Unless gradients are off, add that of their sum to the adapter's."""
        hidden = self.hidden(batch.pack, batch.rows, lora)
        targets, embedding = torch.tensor(batch.targets), self.model.w["embed_tokens"]
        scores = self.vocabulary[0](hidden.detach()).log_softmax(-1)
        loss = -scores.gather(1, targets[:, None])[:, 0]
        if hidden.requires_grad:
            teaching = loss > LEARNT
            gradient = torch.zeros_like(hidden)
            gradient[teaching] = self.vocabulary[1](scores[teaching].exp_()) - embedding[targets[teaching]]
            hidden.backward(gradient)
        return torch.zeros(batch.examples).index_add_(0, torch.tensor(batch.owners), loss).tolist()
