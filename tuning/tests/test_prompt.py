import datetime
import json
from pathlib import Path

import pytest

import dates
import prompt
from lesson import Turn

GOLDEN = json.loads((Path(__file__).parents[1] / "testdata" / "prompt.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("entry", GOLDEN["tools"], ids=lambda entry: entry["tool"]["name"])
def test_tool_text_is_the_engines(entry):
    assert prompt.tool_text(entry["tool"]) == entry["text"]


def test_header_and_request_are_the_engines():
    assert (GOLDEN["header"], GOLDEN["turn_start"]) == (prompt.HEADER, prompt.TURN_START)
    assert prompt.turn_text(Turn(GOLDEN["request"]["query"], [])) == GOLDEN["request"]["text"]


def test_context_is_the_engines():
    golden = GOLDEN["conversation"]
    turns = [Turn(**turn) for turn in golden["turns"]]
    text = prompt.facts_text(golden["facts"]) + "\n".join(prompt.turn_text(turn) + prompt.answer_text(turn.calls) for turn in turns)
    assert (prompt.system_text(golden["system"]), text) == (golden["system_text"], golden["text"] + "[]")
    assert {text: bool(prompt.TAKES_DATES.search(text)) for text in GOLDEN["takes_dates"]} == GOLDEN["takes_dates"]


@pytest.mark.parametrize("entry", GOLDEN["dates"], ids=lambda entry: entry["query"])
def test_dates_are_the_engines(entry):
    found = dates.worked_out(entry["query"], datetime.datetime.fromisoformat(GOLDEN["now"]), entry["zoned"])
    assert "; ".join(f"{said} = {meant}" for said, meant in found.items()) == entry["text"]


def test_a_schema_within_itself_ends():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}
    tool = {"name": "f", "parameters": {"properties": {"first": {"$ref": "#/$defs/Node"}}, "$defs": {"Node": node}}}
    assert '{"first":{"next":object?}?}' in prompt.tool_text(tool)


def test_a_broken_reference_is_named():
    with pytest.raises(ValueError, match="#/nowhere"):
        prompt.tool_text({"name": "f", "parameters": {"properties": {"a": {"$ref": "#/nowhere"}}}})
