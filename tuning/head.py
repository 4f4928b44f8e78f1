"""Train smol's retrieval head: a linear map under which a request lies near its tool, and far from the others."""

import argparse
import hashlib
import random
import struct
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F

import head_data
import head_features
from head_data import Corpus, Request

SIZE = 384  # of an embedding
COMPONENTS = 1024  # principal components of the features, among which the head chooses
PAIR_SHARE = 0.7  # of the scatter that is whitened away: between a request and its tool, not between any two texts
RIDGE = 0.5
STEPS, BATCH, EXTRA_TOOLS = 150, 384, 500
LEARNING_RATE, DROPOUT, SHARPNESS = 3e-4, 0.1, 20
WIDE_WEIGHT = 3  # long requests for unseen tools are the scarcest kind
FORMAT_VERSION = 1


@dataclass
class Head:
    mean: torch.Tensor  # [features]
    projection: torch.Tensor  # [features, SIZE]

    def embed(self, pooled: torch.Tensor) -> torch.Tensor:
        return F.normalize((pooled - self.mean) @ self.projection, dim=1)

    def to_bytes(self, weights: torch.Tensor) -> bytes:
        """The layout that model/llama/embed.go reads."""
        layers = head_features.LAYERS
        scales = self.projection.abs().amax(0) / 127
        header = struct.pack(f"<8s{7 + len(layers)}I", b"THMBLHED", FORMAT_VERSION, len(self.mean) // len(layers), SIZE,
                             len(weights), head_features.FIRST_TOKEN, head_features.HALF_WEIGHT_AT, len(layers), *layers)
        floats = torch.cat([self.mean, scales]).numpy().astype("<f4")
        rows = (self.projection / scales).round().T.to(torch.int8)
        return header + floats.tobytes() + weights.numpy().tobytes() + rows.numpy().tobytes()


def relevance(requests: list[Request], tools: int) -> torch.Tensor:
    needs = torch.zeros(len(requests), tools)
    for i, request in enumerate(requests):
        needs[i, request.tools] = 1
    return needs


def discriminants(tools: torch.Tensor, requests: torch.Tensor, needs: torch.Tensor) -> torch.Tensor:
    """Directions in which texts vary much and a request differs little from its tool, best first."""
    texts = F.normalize(torch.cat([tools, requests]), dim=1)
    variances, axes = torch.linalg.eigh(texts.T @ texts / len(texts))
    total, axes = variances[-COMPONENTS:].diag(), axes[:, -COMPONENTS:]
    request, tool = needs.nonzero().T
    gaps = (texts[len(tools) + request] - texts[tool]) @ axes
    noise, turn = torch.linalg.eigh(PAIR_SHARE * gaps.T @ gaps / len(gaps) + (1 - PAIR_SHARE) * total)
    whiten = turn / (noise + RIDGE * noise.mean()).sqrt()
    return axes @ whiten @ torch.linalg.eigh(whiten.T @ total @ whiten)[1].flip(1)


def train(tools: torch.Tensor, requests: torch.Tensor, needs: torch.Tensor, frequency: torch.Tensor) -> Head:
    """Start from the discriminants, then minimise the contrastive (InfoNCE) loss."""
    mean = torch.cat([tools, requests]).mean(0)
    basis = discriminants(tools - mean, requests - mean, needs)
    tools, requests = (tools - mean) @ basis, (requests - mean) @ basis
    mixture = torch.eye(COMPONENTS, SIZE, requires_grad=True)
    optimizer = torch.optim.Adam([mixture])
    for step in range(STEPS):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(1, 2 * (1 - step / STEPS))
        batch = torch.multinomial(frequency, BATCH)
        offered = torch.cat([needs[batch].nonzero()[:, 1], torch.randint(len(tools), (EXTRA_TOOLS,))]).unique()
        left, right = (F.normalize(F.dropout(x, DROPOUT) @ mixture, dim=1) for x in (requests[batch], tools[offered]))
        optimizer.zero_grad()
        F.cross_entropy(SHARPNESS * left @ right.T, F.normalize(needs[batch][:, offered], p=1, dim=1)).backward()
        optimizer.step()
    return Head(mean, basis @ mixture.detach())


def fit(corpus: Corpus, pooled: torch.Tensor, hold_out: bool) -> Head:
    """Train on the corpus, without its held-out requests and their tools if hold_out is set."""
    hidden = {tool for request in corpus.requests if hold_out and request.held_out for tool in request.tools}
    tools = [i for i in range(len(corpus.tools)) if i not in hidden]
    rows = [i for i, request in enumerate(corpus.requests) if hidden.isdisjoint(request.tools)]
    requests = [corpus.requests[i] for i in rows]
    frequency = torch.tensor([WIDE_WEIGHT if request.source in head_data.WIDE else 1.0 for request in requests])
    return train(pooled[tools], pooled[len(corpus.tools):][rows], relevance(requests, len(corpus.tools))[:, tools], frequency)


def report(corpus: Corpus, vectors: torch.Tensor) -> None:
    """Print the recall of the cosine alone, for held-out requests among all the tools of their source."""
    for source in ("kits", *head_data.WIDE):
        tools = [i for i, origin in enumerate(corpus.sources) if origin == source]
        rows = [i for i, request in enumerate(corpus.requests) if request.held_out and request.source == source]
        needs = relevance([corpus.requests[i] for i in rows], len(corpus.tools))[:, tools]
        found = needs.gather(1, (vectors[len(corpus.tools):][rows] @ vectors[tools].T).topk(5).indices)
        print(f"{source}: {len(rows)} requests, {len(tools)} tools: "
              f"first {found[:, 0].mean():.1%}, in the first five {found.sum() / needs.sum():.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds train/*.jsonl.gz")
    parser.add_argument("out", type=Path, help="the file to write, such as assets/head.bin")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/thimble-tuning", help="for the features")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)  # sums, and so the head, depend on the number of threads
    corpus = head_data.load(args.data, Path(__file__).parent / "kits", random.Random(args.seed))
    texts = [head_data.embedded_text(tool) for tool in corpus.tools] + [request.text for request in corpus.requests]
    pooled, weights = head_features.features(texts, args.cache)
    torch.manual_seed(args.seed)
    report(corpus, fit(corpus, pooled, hold_out=True).embed(pooled))
    data = fit(corpus, pooled, hold_out=False).to_bytes(weights)
    args.out.write_bytes(data)
    print(f"HeadHash in assets/head.go: {hashlib.sha256(data).hexdigest()}")


if __name__ == "__main__":
    main()
