import json
from pathlib import Path

import pytest

import prompt

GOLDEN = json.loads((Path(__file__).parents[1] / "testdata" / "prompt.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("entry", GOLDEN["tools"], ids=lambda entry: entry["tool"]["name"])
def test_tool_text_is_the_engines(entry):
    assert prompt.tool_text(entry["tool"]) == entry["text"]


def test_header_and_request_are_the_engines():
    assert (GOLDEN["header"], GOLDEN["turn_start"]) == (prompt.HEADER, prompt.TURN_START)
    assert prompt.turn_text(GOLDEN["request"]["query"]) == GOLDEN["request"]["text"]


def test_a_schema_within_itself_ends():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}
    tool = {"name": "f", "parameters": {"properties": {"first": {"$ref": "#/$defs/Node"}}, "$defs": {"Node": node}}}
    assert '{"first":{"next":object?}?}' in prompt.tool_text(tool)


def test_a_broken_reference_is_named():
    with pytest.raises(ValueError, match="#/nowhere"):
        prompt.tool_text({"name": "f", "parameters": {"properties": {"a": {"$ref": "#/nowhere"}}}})
