"""What the retrieval head sees of a text: hidden states of the first layers, pooled. model/llama/embed.go does the same."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from llama import REVISION, Llama, Pack

LAYERS = (0, 2, 4, 6)  # 0 is the embedding, and k the output of block k; no adapter changes these
FIRST_TOKEN = 1  # <|im_start|> takes position 0, whose states say nothing about the text
HALF_WEIGHT_AT = 60  # a token counts 1 / (1 + position / this), so a name counts for more than a late argument
EPSILON = 1e-5
PACK_TOKENS = 300


class Reader(Llama):
    """The first layers of the base model, which records the residual stream as each norm reads it."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = LAYERS[-1]
        self.stream: list[torch.Tensor] = []

    def norm(self, x: torch.Tensor, name: str) -> torch.Tensor:
        if not name.endswith("post_attention_layernorm"):
            self.stream.append(x)
        return super().norm(x, name)

    def tokens(self, text: str) -> list[int]:
        """Lower case and a space before each word give a word the same tokens wherever it stands."""
        return self.encode(" " + " ".join(text.lower().split()))

    @torch.no_grad()
    def states(self, texts: list[list[int]]) -> Iterator[torch.Tensor]:
        """Yield each text's states, [tokens, layers * width], with each layer's scaled to a mean square of one."""
        done = 0
        while done < len(texts):
            pack, lengths = Pack([FIRST_TOKEN]), []
            while done < len(texts) and len(pack.ids) < PACK_TOKENS:
                pack.add(texts[done], 1, [])
                lengths.append(len(texts[done]))
                done += 1
            self.stream = []
            self.hidden(pack.ids, pack.positions, pack.visible())
            x = torch.stack([self.stream[layer][1:] for layer in LAYERS], 1)
            yield from (x * torch.rsqrt(x.square().mean(-1, keepdim=True) + EPSILON)).flatten(1).split(lengths)


def token_weights(texts: list[list[int]], vocabulary: int) -> torch.Tensor:
    """Inverse document frequencies, from 1 to 255."""
    holders = torch.bincount(torch.tensor([token for text in texts for token in set(text)]), minlength=vocabulary)
    rarity = torch.log(len(texts) / (holders + 5))
    return (255 * rarity / rarity.max()).round().clamp(min=1).to(torch.uint8)


def pool(reader: Reader, texts: list[list[int]], weights: torch.Tensor) -> torch.Tensor:
    pooled = []
    for text, states in zip(texts, reader.states(texts), strict=True):
        weight = weights[text] / (1 + torch.arange(len(text)) / HALF_WEIGHT_AT)
        pooled.append(weight @ states / weight.sum())
    return torch.stack(pooled)


def features(texts: list[str], cache: Path) -> tuple[torch.Tensor, torch.Tensor]:
    """Return each text's pooled states and the token weights, from the cache folder if it has them."""
    key = json.dumps([REVISION, LAYERS, FIRST_TOKEN, HALF_WEIGHT_AT, texts])
    path = cache / f"head-features-{hashlib.sha256(key.encode()).hexdigest()[:16]}.safetensors"
    if not path.exists():
        reader = Reader()
        tokens = [reader.tokens(text) for text in texts]
        weights = token_weights(tokens, reader.config["vocab_size"])
        cache.mkdir(parents=True, exist_ok=True)
        save_file({"pooled": pool(reader, tokens, weights), "weights": weights}, path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)
    saved = load_file(path)
    return saved["pooled"], saved["weights"]
