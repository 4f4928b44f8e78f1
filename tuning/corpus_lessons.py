"""Turn labelled cases, from a public corpus or from a user, into lessons."""
import collections
import copy
import datetime
import json
import random
import re
from collections.abc import Iterator

import dates
import prompt
from disguise import in_declared_order
from lesson import Example, Lesson, Turn

MAX_TOOL_CHARACTERS = 1500


def leaves(value: object, schema: dict) -> Iterator[tuple[object, dict]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, schema.get("properties", {}).get(key, {}))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, schema.get("items") or {})
    else:
        yield value, schema


def grounded(row: dict) -> bool:
    """Whether the request says each free value. A label that it does not say would teach the model to invent."""
    query = row["query"].lower()
    numbers = {float(n) for n in re.findall(r"\d+(?:\.\d+)?", query.replace(",", ""))}
    schemas = {tool["name"]: tool["parameters"] for tool in row["tools"]}
    for value, schema in (leaf for call in row["calls"] for leaf in leaves(call["arguments"], schemas[call["name"]])):
        if "enum" in schema or isinstance(value, bool):
            continue
        if isinstance(value, int | float):
            if not (abs(value) in numbers or round(value * 100, 6) in numbers or value in range(1, 13)):
                return False
        elif str(value).lower() not in query and not (re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)) and str(value)[:4] in query):
            return False
    return True


def as_written(value: object, query: str) -> object:
    """5.0 becomes 5 unless the request has it so."""
    if isinstance(value, dict):
        return {key: as_written(item, query) for key, item in value.items()}
    if isinstance(value, list):
        return [as_written(item, query) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and str(value) not in query else value


def calls_of(row: dict, tools: list[dict]) -> list[dict]:
    schemas = {tool["name"]: prompt.resolved(tool["parameters"], tool["parameters"]) for tool in tools}
    return [{"name": call["name"], "arguments": in_declared_order(as_written(call["arguments"], row["query"]), schemas[call["name"]])}
            for call in row["calls"]]


def fits(row: dict, tool: dict) -> bool:
    """Whether a row's one call is also right for another wording of its tool."""
    arguments, properties = row["calls"][0]["arguments"], tool["parameters"].get("properties", {})
    own = next(t for t in row["tools"] if t["name"] == tool["name"])["parameters"].get("properties", {})
    return (set(own) == set(properties) and set(tool["parameters"].get("required", [])) <= set(arguments)
            and all(value in properties[key].get("enum", [value]) for key, value in arguments.items()))


class IntentCorpus:
    """Short requests over tools that recur, so that one row's tools can serve many other rows."""

    def __init__(self, name: str, rows: list[dict], names_only: bool) -> None:
        self.name, self.rows, self.names_only = name, rows, names_only
        self.by_tool = collections.defaultdict(list)
        for row in rows:
            if len(row["calls"]) == 1:
                self.by_tool[row["calls"][0]["name"]].append(row)

    def lesson(self, rng: random.Random) -> Lesson:
        row = rng.choice(self.rows)
        tools, everything = row["tools"], list(range(len(row["tools"])))
        examples = {row["query"]: Example(self.name, [Turn(row["query"], calls_of(row, tools))], everything, self.names_only)}
        for i in rng.choices(everything, k=60):
            pool = self.by_tool.get(tools[i]["name"])
            if pool and fits(other := rng.choice(pool), tools[i]):
                hide = len(tools) > 1 and rng.random() < 0.25
                examples[other["query"]] = Example(self.name, [Turn(other["query"], [] if hide else calls_of(other, tools))],
                                                   [j for j in everything if j != i or not hide], self.names_only)
        return Lesson(tools, list(examples.values()))


class ToolCorpus:
    """Long requests, each with tools of its own. Rows share a lesson, and are each other's wrong choices."""

    def __init__(self, name: str, rows: list[dict], rows_per_lesson: int) -> None:
        self.name, self.rows_per_lesson = name, rows_per_lesson
        self.rows = [row for row in rows if all(len(prompt.tool_text(tool)) <= MAX_TOOL_CHARACTERS for tool in row["tools"])]

    def lesson(self, rng: random.Random, turn: int) -> Lesson:
        """Successive turns go through the rows in order, so that none is seen twice before all are seen."""
        tools: list[dict] = []
        drawn = []
        for n in range(self.rows_per_lesson):
            row = self.rows[(turn * self.rows_per_lesson + n) % len(self.rows)]
            called = {call["name"] for call in row["calls"]}
            spare = [tool for tool in row["tools"] if tool["name"] not in called]
            own = [tool for tool in row["tools"] if tool["name"] in called]
            own += rng.sample(spare, min(len(spare), int(not called or (len(called) == 1 and rng.random() < 0.5))))
            if not {tool["name"] for tool in own} & {tool["name"] for tool in tools}:
                drawn.append((row, called, range(len(tools), len(tools) + len(own))))
                tools += own
        examples = []
        for row, called, own_indices in drawn:
            shown = [i for i in range(len(tools)) if i in own_indices or rng.random() < 0.3]
            examples.append(Example(self.name, [Turn(row["query"], calls_of(row, tools))], shown, name_only=not grounded(row)))
            rest = [i for i in shown if tools[i]["name"] not in called]
            if len(called) == 1 and rest and rng.random() < 0.5:
                examples.append(Example(self.name, [Turn(row["query"], [])], rest))
        return Lesson(tools, examples)


class OwnCases:
    """A user's cases, with names as given. Those with the same tools share a lesson."""

    def __init__(self, rows: list[dict]) -> None:
        self.rows = rows
        self.by_tools = collections.defaultdict(list)
        for row in rows:
            self.by_tools[json.dumps(row["tools"])].append(row)

    def lesson(self, rng: random.Random) -> Lesson:
        tools = rng.choice(self.rows)["tools"]
        rows = self.by_tools[json.dumps(tools)]
        return Lesson(copy.deepcopy(tools), [own_example(row) for row in rng.sample(rows, min(len(rows), 32))])


def own_example(row: dict) -> Example:
    """History is read and not learnt, since it may hold wrong answers."""
    turns: list[Turn] = []
    for message in row.get("history", []):
        text = message.get("text", "")
        if message["role"] == "user":
            turns.append(Turn(text, [], learnt=False))
        elif message["role"] == "assistant":
            turns[-1].calls += message.get("calls", [])
        else:
            if turns[-1].results is None or turns[-1].calls:
                turns.append(Turn("", [], [], learnt=False))
            turns[-1].results = [*(turns[-1].results or []), json_or_text(text)]
    if row.get("query"):
        turns.append(Turn(row["query"], []))
    turns[-1].calls, turns[-1].learnt = calls_of({"query": "", **row}, row["tools"]), True
    facts = dict(row.get("facts", {}))
    if "date" in facts:
        now = datetime.datetime.fromisoformat(str(facts.pop("date")))
        dates.show(turns, row["tools"], now if now.tzinfo else now.astimezone())
    return Example("own", turns, list(range(len(row["tools"]))), system=row.get("system", "").strip(), facts=facts)


def json_or_text(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return text
