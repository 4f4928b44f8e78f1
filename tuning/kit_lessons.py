"""Turn a kit into a lesson: requests of every kind over one draw of its tools."""
import copy
import random
import re
import zlib
from dataclasses import replace

import speech
import templates
from disguise import in_declared_order, words_of
from kits import Arg, Draft, Tool, find, unsaid
from lesson import Example, Lesson, Turn

EXAMPLES = 48  # more than a step has room for
KINDS = {"plain": 34, "chosen": 28, "written": 8, "several": 6, "repeated": 3, "elliptical": 1.5, "corrected": 0.6, "partly_negated": 1,
         "missing": 8, "unlisted": 7, "near_miss": 19, "unoffered": 15, "off_topic": 1, "negated": 2.5, "quoted": 0.8, "reported": 1.4,
         "conditional": 1.2, "hypothetical": 1.2, "question": 2}
MOST_LINES = 10  # the weight of a kind that needs its own lines, such as written, is for each of them, up to this many
WRITTEN_SHARE = 0.18  # of the requests that only choose or refuse a tool, for each of its written lines
FRAMED = ("negated", "quoted", "reported", "conditional", "hypothetical", "question")
LONGEST_REQUEST = 500  # characters
TOOL_COUNTS = {1: 1.5, 2: 2, 3: 3.5, 4: 4, 5: 3.5, 6: 1}
ENUM_SHARE = 0.2
DATE_TIME_SHARE = 0.2
WIDE_SHARE = 0.04  # of lessons that add other kits' tools, up to ten


def acts(tool: Tool) -> bool:
    """Whether a call changes something. To ask how to work out a sum is to ask for it; to ask how to pay is not."""
    reading = templates.pools()["reading_verb"]
    return not {*words_of(tool.name), words_of(tool.description)[0].removesuffix("s")} & set(reading)


def explained(arg: Arg, schema: dict, rng: random.Random) -> None:
    """Lengthen a description with examples and defaults, which must not end up in the answer."""
    text = schema.get("description") or speech.framed("about_argument", rng, x=" ".join(words_of(arg.name)))
    text = text.rstrip(".")
    if arg.kind in ("str", "int", "num", "enum") and rng.random() < 0.6:
        pool = "example" if arg.required or rng.random() < 0.4 else "default"
        text += speech.framed(pool, rng, x=str(arg.draw(rng)[1]), y=str(arg.draw(rng)[1]))
    elif arg.kind == "bool" and not arg.required:
        text += speech.framed("default", rng, x="false")
    schema["description"] = text + "."


def is_fixed(tool: Tool, arg: Arg) -> bool:
    """Whether some line gives an argument a value of its own."""
    lines = [(text, fixed) for _, text, fixed in tool.lines] + [(s.template, s.fixed) for s in tool.follow_ups + tool.lookups]
    return any(arg.name in fixed or f"<{arg.name}=" in text for text, fixed in lines)


def close_choices(tool: Tool, rng: random.Random) -> None:
    """Turn some free text into enums. An option is often split into other tokens than the word in the request, and must still win."""
    for arg in list(tool.args.values()):
        if arg.kind == "str" and not is_fixed(tool, arg) and rng.random() < ENUM_SHARE:
            drawn = [arg.draw(rng) for _ in range(rng.randint(4, 7))]
            options = {"_".join(words_of(value)): [said] for said, value in drawn if re.fullmatch(r"[A-Za-z]+( [A-Za-z]+)?", value)}
            if len(options) > 2:
                tool.args[arg.name] = replace(arg, kind="enum", values=list(options.items()), description="")


def join_date_and_time(tool: Tool, rng: random.Random) -> None:
    """Let some dates carry a time of day too, as Go's time.Time does, and some times their zone, as the format time does."""
    for arg in list(tool.args.values()):
        if arg.kind == "time" and not is_fixed(tool, arg) and rng.random() < DATE_TIME_SHARE / 2:
            tool.args[arg.name] = replace(arg, kind="zoned-time", description="")
    if rng.random() < DATE_TIME_SHARE and not any(arg.kind in ("time", "zoned-time") for arg in tool.args.values()):
        for arg in list(tool.args.values()):
            if arg.kind == "date" and not is_fixed(tool, arg):
                tool.args[arg.name] = replace(arg, kind="date-time", description="")


class Teacher:
    """Holds one draw of a kit's tools, and writes examples for them."""

    def __init__(self, kit: list[Tool], others: list[list[Tool]], extras: list[Tool], rng: random.Random, phase: float | None = None) -> None:
        """The written requests stand in a ring, and phase, from 0 to 1, says where in it to start."""
        self.rng = rng
        wide = rng.random() < WIDE_SHARE
        count = len(kit) if wide else rng.choices(list(TOOL_COUNTS), list(TOOL_COUNTS.values()))[0]
        order = [replace(tool, args=dict(tool.args)) for tool in rng.sample(kit, len(kit))]
        for tool in order:
            close_choices(tool, rng)
            join_date_and_time(tool, rng)
        self.tools, self.absent = order[:count], order[count:]
        self.asked = len(self.tools)  # the tools after these are only there to be passed over
        strangers = [tool for other in rng.sample(others, min(2, len(others))) if other is not kit for tool in other] if wide else []
        most = rng.randint(6, 10)
        for tool in strangers:
            if len(self.tools) < most and all(tool.name != known.name for known in (*self.tools, *self.absent)):
                self.tools.append(tool)
        self.extras = [self.add_extras(tool, extras) for tool in self.tools[:self.asked]]
        self.dropped = [self.drop_option(tool) for tool in self.tools[:self.asked]]
        wordy = rng.random() < (0.3 if len(self.tools) < 4 else 0.1) and not wide
        self.schemas = [self.schema(i, wordy) for i in range(len(self.tools))]
        self.places = {tool.name: i for i, tool in enumerate(self.tools[:self.asked])}
        self.untold = [line for tool in self.tools[:self.asked] for line in tool.written
                       if all(call["name"] in self.places and self.allowed(self.places[call["name"]], call["arguments"]) for call in line.calls)]
        start = rng.random() if phase is None else phase
        self.untold.sort(key=lambda line: (start - zlib.crc32(line.text.encode()) / 2**32) % 1)

    def add_extras(self, tool: Tool, extras: list[Tool]) -> list[Tool]:
        """Give a tool optional arguments that suit almost any tool."""
        suitable = [extra for extra in extras if extra.name in ("any", "action" if acts(tool) else "reading")]
        added = []
        for extra in self.rng.sample(suitable, min(len(suitable), self.rng.choices([0, 1, 2], [20, 3, 1])[0])):
            if not {w for name in extra.args for w in words_of(name)} & {w for name in tool.args for w in words_of(name)}:
                tool.args.update(extra.args)
                added.append(extra)
        return added

    def drop_option(self, tool: Tool) -> tuple[str, str] | None:
        """Choose an enum value to leave out of the schema, so that a request can ask for what is not allowed."""
        enums = [arg for arg in tool.args.values() if arg.kind == "enum" and len(arg.values) > 2]
        if not enums or self.rng.random() < 0.4:
            return None
        arg = self.rng.choice(enums)
        return arg.name, self.rng.choice(arg.values)[0]

    def schema(self, i: int, wordy: bool) -> dict:
        tool = self.tools[i]
        schema = tool.schema(self.rng)
        properties = schema["parameters"]["properties"]
        if i < self.asked and (dropped := self.dropped[i]):
            properties[dropped[0]]["enum"].remove(dropped[1])
        if wordy:
            for arg in tool.args.values():
                explained(arg, properties[arg.name], self.rng)
            if self.rng.random() < 0.3:
                schema["description"] += " " + templates.pick("boilerplate", self.rng)
        return schema

    def is_unlisted(self, i: int, arguments: dict) -> bool:
        dropped = self.dropped[i]
        return dropped is not None and arguments.get(dropped[0]) == dropped[1]

    def draft(self, i: int, marks: str, extra_share: float = 0.3) -> Draft | None:
        rng = self.rng
        draft = self.tools[i].draft(rng, marks)
        if not draft:
            return None
        for extra in self.extras[i]:
            if marks != "-" and rng.random() < extra_share and (more := extra.draft(rng, "+")):
                joint = "" if more.template[0] in ",." else " "
                draft = Draft(draft.args, draft.template.rstrip(".?!") + joint + more.template, draft.slots | more.slots,
                              draft.fixed | more.fixed)
        if self.is_unlisted(i, draft.arguments()):
            return None
        speech.vary_values(draft, rng)
        if rng.random() < 0.06:
            speech.add_typos(draft, rng)
        return draft

    def call(self, i: int, draft: Draft) -> dict:
        return {"name": self.tools[i].name, "arguments": copy.deepcopy(draft.arguments())}

    def allowed(self, i: int, arguments: dict) -> bool:
        """Whether values that were not drawn from a tool fit this draw of it."""
        def fits(arg: Arg, value: object) -> bool:
            if arg.kind in ("enum", "enums"):
                return all(item in dict(arg.values) for item in (value if isinstance(value, list) else [value]))
            return arg.kind not in ("date-time", "zoned-time") or not isinstance(value, str)

        return not self.is_unlisted(i, arguments) and all(value is None or fits(self.tools[i].args[key], value) for key, value in arguments.items())

    def offer(self, about: list[int], hidden: int = -1) -> list[int]:
        """Mostly all of the tools, but often few, since a lone tool must be refused too."""
        kept = 0.9 if self.rng.random() < 0.8 else 0.2
        return [i for i in range(len(self.tools)) if i in about or (i != hidden and self.rng.random() < kept)]

    def example(self, kind: str, text: str, calls: list[dict], about: list[int], hidden: int = -1) -> Example | None:
        shown = self.offer(about, hidden)
        if not shown or len(text) > LONGEST_REQUEST or any(call in calls[:n] for n, call in enumerate(calls)):
            return None
        return Example(kind, [Turn(speech.finished(text, self.rng), calls)], shown, refused=kind == "unlisted" or unsaid(calls))

    def written(self, _: int) -> Example | None:
        if not self.untold:
            return None
        line = self.untold.pop()
        about = [self.places[call["name"]] for call in line.calls]
        calls = [{**call, "arguments": in_declared_order(copy.deepcopy(call["arguments"]), self.schemas[i]["parameters"])}
                 for i, call in zip(about, line.calls, strict=True)]
        return self.example("written", line.text, calls, about)

    def written_for(self, tool: Tool) -> str:
        """Sometimes a written request for this tool alone, so that natural wording does not always mean a call."""
        texts = [line.text for line in tool.written if all(call["name"] == tool.name for call in line.calls)]
        return self.rng.choice(texts) if self.rng.random() < min(len(texts) * WRITTEN_SHARE, 0.7) else ""

    def plain(self, i: int) -> Example | None:
        mark = self.rng.choice("!+")
        if not (draft := self.draft(i, mark)):
            return None
        text = draft.text()
        if mark == "!" and self.rng.random() < 0.4:
            text = speech.framed("polite" if acts(self.tools[i]) else self.rng.choice(["polite", "curious"]), self.rng, x=speech.lowered(text))
        return self.example("plain", text, [self.call(i, draft)], [i])

    def chosen(self, i: int) -> Example | None:
        """Only the choice of tool, which takes few tokens to teach."""
        if text := self.written_for(self.tools[i]):
            example = self.example("chosen", text, [{"name": self.tools[i].name, "arguments": {}}], [i])
        else:
            example = self.plain(i)
        return example and replace(example, kind="chosen", name_only=True)

    def several(self, i: int) -> Example | None:
        rng = self.rng
        odds = [0.4 if j == i else 1 for j in range(self.asked)]
        chosen = [i, *rng.choices(range(self.asked), odds, k=rng.choices([1, 2, 3], [8, 1.4, 0.4])[0])]
        sentences = rng.random() < 0.3
        drafts = [draft for j in chosen if (draft := self.draft(j, "!+" if sentences else "!", 0.1))]
        if len(drafts) < len(chosen):
            return None
        text = drafts[0].text()
        for n, draft in enumerate(drafts[1:], 2):
            if sentences:
                text += ("" if text[-1] in ".?!" else ".") + " " + speech.framed("next_sentence", rng, x=speech.lowered(draft.text()))
            else:
                text = text.rstrip(".?!") + (speech.framed("next_clause", rng, x=speech.lowered(draft.text())) if n == len(drafts)
                                             else ", " + speech.lowered(draft.text()))
        return self.example("several", text, [self.call(j, draft) for j, draft in zip(chosen, drafts, strict=True)], chosen)

    def variants(self, i: int, count: int) -> tuple[str, list[Draft]] | None:
        """Drafts of one line that differ in one short value."""
        draft = self.draft(i, "!+", 0)
        if not draft:
            return None
        paths = [path for path, (said, value) in draft.slots.items() if not isinstance(value, list) and len(said.split()) < 4
                 and (find(draft.args, path).kind != "enum" or f"the {{{path}}}" in draft.template
                      or len(find(draft.args, path).values) > 3)]
        if not paths:
            return None
        path = self.rng.choice([path for path in paths if isinstance(draft.slots[path][1], str)] * 2 + paths)
        drafts = [replace(draft, slots=draft.slots | {path: find(draft.args, path).draw(self.rng)}) for _ in range(count)]
        values = [d.slots[path] for d in drafts]
        others = [value for key, (_, value) in draft.slots.items() if key != path]
        if len({value for _, value in values}) < count or any(" and " in said or value in others for said, value in values):
            return None
        return None if any(self.is_unlisted(i, d.arguments()) for d in drafts) else (path, drafts)

    def repeated(self, i: int) -> Example | None:
        rng = self.rng
        if not (found := self.variants(i, rng.choices([2, 3, 4], [7, 2, 0.5])[0])):
            return None
        path, drafts = found
        said, label = [draft.slots[path][0] for draft in drafts], " ".join(words_of(path))
        if rng.random() < (0.8 if isinstance(drafts[0].slots[path][1], str) else 0.3):
            text = replace(drafts[0], slots=drafts[0].slots | {path: (templates.listed(said, rng), None)}).text()
        else:
            pool = "again" if isinstance(drafts[0].slots[path][1], str) and len(drafts[0].slots) < 3 else "again_named"
            text = drafts[0].text().rstrip(".?!") + speech.framed(pool, rng, x=templates.listed(said[1:], rng), name=label)
        return self.example("repeated", text, [self.call(i, draft) for draft in drafts], [i])

    def elliptical(self, i: int) -> Example | None:
        """One verb for several sets of values: "dim the hall to 20 and the den to 50"."""
        rng, first = self.rng, self.draft(i, "!+", 0)
        if not first or len(first.slots) < 2 or any(isinstance(value, list) for _, value in first.slots.values()):
            return None
        template = first.template.rstrip(".?!")
        start = re.search(r"(\b(?!(?:up|of|me|it) )\w+ )?\S*\{", template)
        if not start or not start.start() or re.search(r"[.?!] ", template[start.start():]):
            return None
        drafts = [first, *(replace(first, slots={path: find(first.args, path).draw(rng) for path in first.slots})
                           for _ in range(rng.choices([1, 2, 3], [7, 2, 0.5])[0]))]
        if any(self.is_unlisted(i, draft.arguments()) for draft in drafts):
            return None
        tails = [replace(draft, template=template[start.start():]).text() for draft in drafts]
        return self.example("repeated", template[:start.start()] + templates.listed(tails, rng), [self.call(i, d) for d in drafts], [i])

    def corrected(self, i: int) -> Example | None:
        if not (found := self.variants(i, 2)):
            return None
        path, (wrong, right) = found
        said = speech.framed("correction", self.rng, wrong=wrong.slots[path][0], x=right.slots[path][0])
        return self.example("corrected", replace(right, slots=right.slots | {path: (said, None)}).text(), [self.call(i, right)], [i])

    def partly_negated(self, i: int) -> Example | None:
        j = self.rng.randrange(self.asked)
        wanted, unwanted = self.draft(i, "!"), self.draft(j, "!")
        if not wanted or not unwanted or i == j:
            return None
        text = speech.framed("partly_negated", self.rng, x=speech.lowered(wanted.text()), no=speech.lowered(unwanted.text()))
        return self.example("partly_negated", text, [self.call(i, wanted)], [i, j])

    def missing(self, i: int) -> Example | None:
        if not (draft := self.draft(i, "?")):
            return None
        return self.example("missing", draft.text(), [self.call(i, draft)], [i])

    def unlisted(self, i: int) -> Example | None:
        """The answer copies what was said, so that the engine can name the value that is not allowed."""
        draft, dropped = self.tools[i].draft(self.rng, "!+"), self.dropped[i]
        if not draft or not dropped or dropped[0] not in draft.slots:
            return None
        said = dropped[1].replace("_", " ").lower()
        if said not in map(str.lower, dict(draft.args[dropped[0]].values)[dropped[1]]):
            return None
        draft.slots[dropped[0]] = said, dropped[1]
        return self.example("unlisted", draft.text(), [self.call(i, draft)], [i])

    def near_miss(self, i: int) -> Example | None:
        draft = self.rng.choice([self.tools[i]] * 3 + self.absent).draft(self.rng, "-")
        return self.example("near_miss", draft.text(), [], [i]) if draft else None

    def unoffered(self, i: int) -> Example | None:
        tool = self.rng.choice([self.tools[i], *self.absent * 2])
        text = self.written_for(tool) or (draft.text() if (draft := tool.draft(self.rng, "!+")) else "")
        return self.example("unoffered", text, [], [], i if tool is self.tools[i] else -1) if text else None

    def off_topic(self, _: int) -> Example | None:
        return self.example("off_topic", templates.pick("off_topic", self.rng), [], [])

    def not_asked(self, kind: str, i: int) -> Example | None:
        """A command inside a frame that takes the asking out of it."""
        draft = self.draft(i, "!", 0.1)
        if not draft or not (kind in ("negated", "quoted") or acts(self.tools[i])) or re.search(r"\b(don't|not|no)\b", draft.template):
            return None
        return self.example(kind, speech.framed(kind, self.rng, x=speech.lowered(draft.text())), [], [i])

    def weights(self) -> dict[str, float]:
        """How often each kind is drawn. A kind is a frame, or else the name of the method that writes it."""
        return KINDS | {"written": KINDS["written"] * min(len(self.untold), MOST_LINES)}

    def lesson(self) -> Lesson:
        examples: dict[str, Example] = {}
        weights = self.weights()
        for kind in self.rng.choices(list(weights), list(weights.values()), k=EXAMPLES):
            for _ in range(5):  # not every tool suits every kind
                i = self.rng.randrange(self.asked)
                if example := self.not_asked(kind, i) if kind in FRAMED else getattr(self, kind)(i):
                    examples.setdefault(example.turns[0].query.lower(), example)
                    break
        return Lesson(self.schemas, list(examples.values()))
