import json
import random

import jsonschema
import pytest

import cases
import kits
import prompt
import schedule
import speech
from corpus_lessons import ToolCorpus, grounded, own_example
from dialogue_lessons import DIALOGUE_KINDS
from disguise import in_declared_order
from kit_lessons import KINDS
from mix import Mix, load_kits
from templates import KITS

LAMP = {"name": "lamp", "parameters": {"type": "object", "properties": {"room": {"type": "string"}, "level": {"type": "number"}}}}
CASE = {"query": "Den lamp to 5", "tools": [LAMP], "calls": [{"name": "lamp", "arguments": {"level": 5.0, "room": "den"}}]}


@pytest.fixture(scope="module")
def mix():
    return Mix(1, None, [])


@pytest.fixture(scope="module")
def lessons(mix):
    return [mix.lesson(step) for step in range(1, 150)] + list(mix.held_out_lessons(1))


def test_a_lesson_depends_only_on_seed_and_step(mix, lessons):
    assert mix.lesson(7) == lessons[6] == Mix(1, None, []).lesson(7)
    assert Mix(2, None, []).lesson(7) != lessons[6]


def test_an_answer_is_valid_unless_it_is_to_be_withheld(lessons):
    for lesson in lessons:
        for example in lesson.examples:
            offered = {lesson.tools[i]["name"]: lesson.tools[i]["parameters"] for i in example.shown}
            calls = example.turns[-1].calls
            if example.name_only and not any(call["arguments"] for call in calls):  # only its name is written
                assert all(call["name"] in offered for call in calls), example
                continue
            valid = [jsonschema.Draft202012Validator(offered[call["name"]]).is_valid(call["arguments"]) for call in calls]
            assert all(valid) != example.refused, example
            ordered = [json.dumps(in_declared_order(call["arguments"], offered[call["name"]])) == json.dumps(call["arguments"]) for call in calls]
            assert all(ordered) != bool(example.turns[-1].slip), example


def test_lessons_have_every_kind_and_no_template_marks(mix, lessons):
    written = [speech.lowered(line.text).lower() for kit in mix.kits for tool in kit for line in tool.written if kits.SLOT.search(line.text)]
    examples = [example for lesson in lessons for example in lesson.examples]
    assert {example.kind for example in examples} == set(KINDS | DIALOGUE_KINDS) - {"elliptical"}
    assert {len(example.turns[0].calls) for example in examples} >= {0, 1, 2, 3, 4}
    assert not [turn.query for example in examples for turn in example.turns if example.kind != "written" and kits.SLOT.search(turn.query)
                and not any(text in turn.query.lower() for text in written)]


def test_dates_are_shown_with_refusals_too(lessons):
    dated = [turn for lesson in lessons for example in lesson.examples for turn in example.turns if turn.dates]
    assert {bool(turn.calls) for turn in dated} == {True, False}


def test_one_to_ten_tools_are_offered(mix, monkeypatch):
    monkeypatch.setattr("kit_lessons.WIDE_SHARE", 0.5)
    assert {len(example.shown) for step in range(1, 80) for example in mix.lesson(step).examples} == set(range(1, 11))


# Tools of calibration-4.kit that were written a second time. docs/tuning.md says so.
TWINS = {"Create an event.", "Answer an invitation.", "Market value of a trading card.", "Amount of a radioactive sample left after some time."}


def test_held_out_tools_are_not_trained_on(mix):
    unseen = {tool.description for kit in load_kits(sorted(KITS.glob("held-out/*.kit"))) for tool in kit}
    assert unseen
    assert unseen & {tool.description for kit in mix.kits for tool in kit} == TWINS


def test_exported_cases_expect_no_call_where_the_engine_withholds(lessons):
    exported = [case for lesson in lessons[:20] for case in cases.from_lesson(lesson, "x")]
    assert {bool(case["calls"]) for case in exported if case["category"] == "missing"} == {False}
    assert {bool(case["calls"]) for case in exported if case["category"] == "plain"} == {True}


def test_an_exported_case_reads_back_as_its_example(lessons):
    for lesson in lessons[:60]:
        for example, case in zip([example for example in lesson.examples if not example.name_only], cases.from_lesson(lesson, "x"), strict=True):
            cases.check(case)
            own = own_example(case)
            turns = example.turns[:len(own.turns)]
            assert [(turn.query, turn.results, turn.dates) for turn in own.turns] == [(turn.query, turn.results, turn.dates) for turn in turns]
            assert [turn.calls for turn in own.turns[:-1]] == [turn.calls for turn in turns[:-1]]
            assert (own.system, own.facts) == (example.system, example.facts)


def test_own_cases_keep_their_names_and_take_declared_order(tmp_path):
    path = tmp_path / "own.jsonl"
    path.write_bytes(f"\r\n{json.dumps(CASE)}\r\n\r\n".encode("utf-8-sig"))
    mix = Mix(1, None, [path])
    own = [example for step in range(20) for example in mix.lesson(step).examples if example.kind == "own"]
    assert 4 < len(own) < 16
    assert prompt.answer_text(own[0].turns[0].calls) == '[{"name":"lamp","arguments":{"room":"den","level":5}}]'


@pytest.mark.parametrize(("line", "message"), [
    ("{", "not JSON"), ("[]", "a case needs"), (json.dumps({**CASE, "tools": [{}]}), "a tool needs"),
    (json.dumps({**CASE, "calls": [{"name": "fan", "arguments": {}}]}), "one of the tools"),
    (json.dumps({**CASE, "calls": [{"name": "lamp", "arguments": {"hue": 1}}]}), "no argument 'hue'"),
    (json.dumps({**CASE, "history": [{"role": "tool"}]}), "starts with a user's"), (json.dumps({**CASE, "query": None}), 'needs a "query"'),
])
def test_a_faulty_case_is_named(tmp_path, line, message):
    path = tmp_path / "own.jsonl"
    path.write_text("\n" + line)
    with pytest.raises(ValueError, match=f"own.jsonl:2: .*{message}"):
        cases.read(path)


def test_a_value_that_was_not_said_is_not_taught():
    invented = {**CASE, "query": "lamp to 5"}
    assert grounded(CASE)
    assert not grounded(invented)
    assert ToolCorpus("x", [invented], 1).lesson(random.Random(0), 0).examples[0].name_only


def test_the_rate_rises_holds_and_falls():
    rates = [schedule.rate(step, 1000, 1.0) for step in range(1, 1001)]
    assert rates[0] < 0.1
    assert rates[300] == max(rates) == 1
    assert 0 < rates[-1] < 0.01
