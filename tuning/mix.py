"""Which lesson each step gets. It depends only on the seed, the step and the data."""
import random
import zlib
from collections.abc import Iterator
from pathlib import Path

import cases
import dates
import kit_file
import kits
from corpus_lessons import IntentCorpus, OwnCases, ToolCorpus, grounded
from dialogue_lessons import DialogueTeacher, add_idle_context
from disguise import disguised
from lesson import Lesson
from slips import add_slips
from templates import KITS

SHARES = {"kits": 88, "seal_tools": 4, "acebench": 2, "snips": 1.5, "hwu64": 1.5, "slurp": 1, "clinc": 0.5, "home_llm": 0.8, "ha_intents": 0.7}
ROWS_PER_LESSON = {"seal_tools": 4, "acebench": 3}
NAMES_ONLY = ("hwu64", "slurp")  # they often leave a value that was said unlabelled
LINES_PER_VISIT = 5  # a kit is drawn once more for so many written requests and sequels; templates alone are soon learnt by heart
OWN_SHARE = 0.5  # of steps, when a user brings data; the rest keep the adapter general
GOLDEN_RATIO = (5**0.5 - 1) / 2


def load_kits(paths: list[Path]) -> list[list[kits.Tool]]:
    return [kit for path in paths for kit in kit_file.load(str(path)) if kit]


def visits(kit: list[kits.Tool]) -> int:
    return 1 + sum(len(tool.written) + len(tool.follow_ups) + 3 * len(tool.lookups) for tool in kit) // LINES_PER_VISIT


def held_out(row: dict) -> bool:
    return zlib.crc32(row["query"].encode()) % 8 == 0


def usable(row: dict) -> bool:
    """A row whose reason for not calling is a pattern, a bound or a missing value would teach the wrong answer: ours is a call to withhold."""
    return row.get("category") not in ("missing", "invalid")


def in_context(lesson: Lesson, rng: random.Random) -> Lesson:
    add_idle_context(lesson, rng)
    dates.settle(lesson, dates.draw_now(rng))
    return lesson


class Mix:
    def __init__(self, seed: int, corpora: Path | None, own: list[Path]) -> None:
        self.seed = seed
        self.kits = [kit for kit in load_kits(sorted(KITS.glob("*.kit"))) for _ in range(visits(kit))]
        random.Random(seed).shuffle(self.kits)
        self.extras = [tool for kit in load_kits([KITS / "shared" / "extras.kit"]) for tool in kit]
        self.own_kits = load_kits([path for path in own if path.suffix == ".kit"])
        self.own_cases = OwnCases([row for path in own if path.suffix != ".kit" for row in cases.read(path)])
        if own and not self.own_kits and not self.own_cases.rows:
            raise ValueError(f"{', '.join(map(str, own))}: no kits or cases")
        self.corpora = corpora
        self.shares = SHARES if corpora else {"kits": 1.0}
        self.sources = {name: self.corpus(name) for name in self.shares if name != "kits"}

    def rows(self, name: str) -> list[dict]:
        return [row for row in cases.read(Path(self.corpora or "", f"{name}.jsonl.gz")) if usable(row)]

    def corpus(self, name: str) -> IntentCorpus | ToolCorpus:
        rows = self.rows(name)
        if name not in ROWS_PER_LESSON:
            return IntentCorpus(name, rows, name in NAMES_ONLY)
        rows = [row for row in rows if not held_out(row) and (grounded(row) or len(row["calls"]) == 1)]
        random.Random(self.seed).shuffle(rows)
        return ToolCorpus(name, rows, ROWS_PER_LESSON[name])

    def source(self, step: int) -> str:
        """Spread the sources evenly over the steps, which a random choice would not."""
        point = step * GOLDEN_RATIO % 1 * sum(self.shares.values())
        for name, share in self.shares.items():
            if (point := point - share) < 0:
                return name
        return "kits"

    def lesson(self, step: int) -> Lesson:
        rng = random.Random(f"{self.seed} {step}")
        if (self.own_kits or self.own_cases.rows) and rng.random() < OWN_SHARE:
            if self.own_cases.rows and (not self.own_kits or rng.random() < 0.5):
                return self.own_cases.lesson(rng)
            return in_context(DialogueTeacher(rng.choice(self.own_kits), self.kits, [], rng).lesson(), rng)
        name = self.source(step)
        turn = sum(self.source(earlier) == name for earlier in range(min(step, 0), max(step, 0)))
        if name == "kits":
            rounds, place = divmod(turn, len(self.kits))
            kit = self.kits[place]
            phase = sum(earlier is kit for earlier in self.kits[:place]) / visits(kit) + rounds * GOLDEN_RATIO
            lesson = DialogueTeacher(kit, self.kits, self.extras, rng, phase % 1).lesson()
        else:
            corpus = self.sources[name]
            lesson = corpus.lesson(rng, turn) if isinstance(corpus, ToolCorpus) else corpus.lesson(rng)
        return add_slips(disguised(in_context(lesson, rng), rng), rng)

    def held_out_lessons(self, rounds: int, paths: list[Path] | None = None) -> Iterator[Lesson]:
        """Lessons from kits that training never sees."""
        unseen = load_kits(paths or sorted(KITS.glob("held-out/*.kit")))
        for n, kit in enumerate(unseen * rounds):
            rng = random.Random(f"held out {n}")
            yield disguised(in_context(DialogueTeacher(kit, unseen, self.extras, rng).lesson(), rng), rng)

    def held_out_rows(self) -> list[dict]:
        return [{"id": row["id"], "category": name, "tools": row["tools"], "query": row["query"], "calls": row["calls"]}
                for name in ROWS_PER_LESSON if self.corpora for row in self.rows(name) if held_out(row) and grounded(row)]
