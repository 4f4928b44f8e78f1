"""Requests paired with the tools that they need, for the retrieval head."""

import gzip
import json
import random
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import kit_file

Schema = dict[str, Any]

WIDE = ("seal_tools", "acebench")  # many tools, each with a request or two
NARROW = ("snips", "hwu64", "slurp", "clinc", "home_llm", "ha_intents")  # few tools, each with many requests
REQUESTS_PER_TOOL = 8
TOOL_BYTES = 512  # as in retrieval/document.go


@dataclass
class Request:
    text: str
    tools: list[int]  # indices into Corpus.tools; empty when no tool fits
    source: str
    held_out: bool


@dataclass
class Corpus:
    tools: list[Schema] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # of each tool
    requests: list[Request] = field(default_factory=list)
    _by_description: dict[str, int] = field(default_factory=dict)

    def add_tool(self, tool: Schema, source: str) -> int:
        """Return the tool's index. The corpora respell names, so a description identifies a tool."""
        index = self._by_description.setdefault(tool.get("description") or tool["name"], len(self.tools))
        if index == len(self.tools):
            self.tools.append(tool)
            self.sources.append(source)
        return index


def spell(name: str) -> str:
    """Turn getHTTPStatus or get_http.status into "get http status"."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


def argument_lines(schema: Schema) -> Iterator[str]:
    for name, item in schema.get("properties", {}).items():
        inner = item.get("items") if isinstance(item.get("items"), dict) else item
        choices = ", ".join(spell(value) for value in inner.get("enum", []) if isinstance(value, str))
        yield " ".join(filter(None, [spell(name) + ":", item.get("description", ""), choices]))
        yield from argument_lines(inner)


def tool_text(tool: Schema) -> str:
    """The text that retrieval.ToolDocument gives a tool."""
    return "\n".join([f"{spell(tool['name'])}: {tool.get('description', '')}", *argument_lines(tool["parameters"])])


def embedded_text(tool: Schema) -> str:
    return tool_text(tool).encode()[:TOOL_BYTES].decode(errors="ignore")


def held_out(key: str) -> bool:
    return zlib.crc32(key.encode()) % 3 == 0


def rows(data: Path, source: str) -> Iterator[dict[str, Any]]:
    with gzip.open(data / "train" / f"{source}.jsonl.gz") as lines:
        yield from map(json.loads, lines)


def needed(corpus: Corpus, row: dict[str, Any], source: str) -> list[int]:
    indices = {tool["name"]: corpus.add_tool(tool, source) for tool in row["tools"]}
    return sorted({indices[call["name"]] for call in row["calls"]})


def load(data: Path, kit_folder: Path, rng: random.Random) -> Corpus:
    """Read the kits and the corpora. A third of the kits and of the wide corpora is marked as held out."""
    corpus = Corpus()
    for kit in (kit for path in sorted(kit_folder.glob("*.kit")) for kit in kit_file.load(str(path))):
        for tool in kit:
            index = corpus.add_tool(tool.schema(rng), "kits")
            drawn = (tool.request(rng, "!+?") for _ in range(REQUESTS_PER_TOOL))
            for text in dict.fromkeys(found[0] for found in drawn if found):
                text = text[0].upper() + text[1:] if rng.random() < 0.4 else text
                corpus.requests.append(Request(text, [index], "kits", held_out(kit[0].name)))
    for source in WIDE:
        for row in rows(data, source):
            if tools := needed(corpus, row, source):
                corpus.requests.append(Request(row["query"], tools, source, held_out(corpus.tools[tools[0]]["name"])))
    by_tool = defaultdict(list)
    for source in NARROW:
        for row in rows(data, source):
            if len(tools := needed(corpus, row, "assistant")) == 1:
                by_tool[tools[0]].append(row["query"])
    for index, texts in by_tool.items():
        for text in rng.sample(texts, min(len(texts), 2 * REQUESTS_PER_TOOL)):
            corpus.requests.append(Request(text, [index], "assistant", held_out=False))
    return corpus
