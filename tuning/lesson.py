"""What one step learns from: a few tools, and many requests that share them."""
from dataclasses import dataclass


@dataclass
class Example:
    kind: str
    query: str
    calls: list[dict]  # a required value that was not said is None
    shown: list[int]  # indices of the tools on offer
    name_only: bool = False  # the arguments are unreliable or teach little, so the answer stops after the first name
    refused: bool = False  # the answer is written out, but the engine must withhold it


@dataclass
class Lesson:
    tools: list[dict]
    examples: list[Example]
