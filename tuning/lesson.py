"""What one step learns from: a few tools, and many requests that share them."""
import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Turn:
    """A request, or the results of the last calls, with its answer."""

    query: str
    calls: list[dict]  # a required value that was not said is None
    results: list | None = None
    dates: dict[str, str] = field(default_factory=dict)  # what the engine works out for words such as "tomorrow"
    learnt: bool = True  # false for an answer that is only history
    slip: str = ""  # a key that comes too early in the answer, which is read and not learnt


@dataclass
class Example:
    kind: str
    turns: list[Turn]
    shown: list[int]  # indices of the tools on offer
    name_only: bool = False  # the arguments are unreliable or teach little, so the answer stops after the first name
    refused: bool = False  # the last answer is written out, but the engine must withhold it
    system: str = ""
    facts: dict[str, str] = field(default_factory=dict)


@dataclass
class Lesson:
    tools: list[dict]
    examples: list[Example]
    now: datetime.datetime | None = None  # what its dates count from

    def calls(self) -> Iterator[dict]:
        return (call for example in self.examples for turn in example.turns for call in turn.calls)
