"""Case files, the JSON lines that `thimble eval` reads."""
import gzip
import json
from pathlib import Path

import prompt
from lesson import Lesson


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
    if not isinstance(case, dict) or not isinstance(case.get("query"), str) or not isinstance(case.get("calls"), list) or not case.get("tools"):
        raise ValueError('a case needs "query", "tools" and "calls"')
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


def from_lesson(lesson: Lesson, prefix: str) -> list[dict]:
    return [{"id": f"{prefix}-{n}", "category": example.kind, "tools": [lesson.tools[i] for i in example.shown], "query": example.query,
             "calls": [] if example.refused else example.calls} for n, example in enumerate(lesson.examples) if not example.name_only]
