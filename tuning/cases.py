"""Case files, the JSON lines that `thimble eval` reads."""
import gzip
import json
from pathlib import Path

import prompt
from lesson import Lesson, Turn


def read_lines(path: Path) -> list[tuple[int, dict]]:
    """Each object of a JSON lines file, which may be gzipped, with its line number."""
    rows = []
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    rows.append((number, json.loads(line)))
            except json.JSONDecodeError as error:
                raise ValueError(f"{path}:{number}: not JSON: {error.msg}") from error
    return rows


def check(case: dict) -> None:
    if not isinstance(case, dict) or not isinstance(case.get("calls"), list) or not case.get("tools"):
        raise ValueError('a case needs "query", "tools" and "calls"')
    history = case.get("history", [])
    roles = [message.get("role") if isinstance(message, dict) else None for message in history] if isinstance(history, list) else [None]
    if roles[:1] not in ([], ["user"]) or not set(roles) <= {"user", "assistant", "tool"}:
        raise ValueError('"history" is a list of messages, each with the "role" user, assistant or tool, and starts with a user\'s')
    if not isinstance(case.get("query"), str) and roles[-1:] != ["tool"]:
        raise ValueError('a case needs a "query", unless its "history" ends with a result')
    if not isinstance(case.get("system", ""), str) or not isinstance(case.get("facts", {}), dict):
        raise ValueError('"system" is text, and "facts" an object')
    if not all(isinstance(tool, dict) and "name" in tool and isinstance(tool.get("parameters"), dict) for tool in case["tools"]):
        raise ValueError('a tool needs "name" and "parameters"')
    keys = {tool["name"]: prompt.resolved(tool["parameters"], tool["parameters"]).get("properties", {}) for tool in case["tools"]}
    for call in case["calls"]:
        if not isinstance(call, dict) or call.get("name") not in keys or not isinstance(call.get("arguments"), dict):
            raise ValueError('a call needs the "name" of one of the tools, and "arguments"')
        if unknown := sorted(set(call["arguments"]) - set(keys[call["name"]])):
            raise ValueError(f"{call['name']} has no argument {unknown[0]!r}")


def read(path: Path) -> list[dict]:
    rows = read_lines(path)
    for number, case in rows:
        try:
            check(case)
        except ValueError as error:
            raise ValueError(f"{path}:{number}: {error}") from error
    return [case for _, case in rows]


def history_of(turns: list[Turn]) -> list[dict]:
    """The messages that lead up to the last turn's answer, less its request."""
    messages: list[dict] = []
    for turn in turns:
        messages += [{"role": "tool", "text": prompt.compact(result)} for result in turn.results or []]
        if turn is not turns[-1]:
            messages += [{"role": "user", "text": turn.query}] * (turn.results is None) + [{"role": "assistant", "calls": turn.calls}]
    return messages


def from_lesson(lesson: Lesson, prefix: str) -> list[dict]:
    """A case for each example. That of a lookup is the call that uses its result."""
    found = []
    for n, example in enumerate(lesson.examples):
        turns = example.turns
        if example.kind == "looked_up" and turns[-2].results:
            turns = turns[:-1]
        case = {"id": f"{prefix}-{n}", "category": example.kind, "tools": [lesson.tools[i] for i in example.shown], "system": example.system,
                "facts": example.facts | ({"date": lesson.now.isoformat()} if lesson.now else {}), "history": history_of(turns),
                "query": turns[-1].query}
        answer = {"calls": [], "withheld": turns[-1].calls} if example.refused else {"calls": turns[-1].calls}
        if not example.name_only:
            found.append({key: value for key, value in case.items() if value} | answer)
    return found
