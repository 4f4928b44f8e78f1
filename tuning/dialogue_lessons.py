"""Examples with context: follow-ups, results of tools, system text and facts."""
import random
from dataclasses import replace

import speech
import templates
from disguise import words_of
from kit_lessons import MOST_LINES, Teacher
from kits import Draft, Tool, draw_line, find, unsaid
from lesson import Example, Lesson, Turn

DIALOGUE_KINDS = {"completed": 1.6, "changed": 1.2, "follow_up": 4, "new_subject": 1.6, "finished": 1.6, "looked_up": 10, "defaulted": 2.2,
                  "overridden": 0.6}
OLDER_SHARE = 0.2  # of dialogues that follow an exchange about something else
SYSTEM_SHARE, FACTS_SHARE = 0.45, 0.06


def system_text(rng: random.Random) -> str:
    rules = [templates.pick("system_rule", rng) for _ in range(rng.choice([0, 1, 1, 2, 2, 3, 4]))]
    return " ".join([templates.pick("system_role", rng)] * (not rules or rng.random() < 0.85) + rules)


def idle_facts(rng: random.Random, tools: list[dict]) -> dict[str, str]:
    """Facts that no tool has an argument for."""
    taken = {word for tool in tools for key in tool["parameters"].get("properties", {}) for word in words_of(key)}
    facts = dict(templates.pick("fact", rng).split(": ", 1) for _ in range(rng.randint(1, 3)))
    return {key: value for key, value in facts.items() if not taken & set(words_of(key))}


def add_idle_context(lesson: Lesson, rng: random.Random) -> None:
    """Give some examples system text or facts that change no answer."""
    system = system_text(rng) if rng.random() < SYSTEM_SHARE else ""
    for example in lesson.examples:
        if not example.system and rng.random() < 0.8:
            example.system = system
        if not example.facts and not example.refused and rng.random() < FACTS_SHARE:
            example.facts = idle_facts(rng, lesson.tools)


class DialogueTeacher(Teacher):
    def weights(self) -> dict[str, float]:
        weights = super().weights() | DIALOGUE_KINDS
        for kind, lines in (("follow_up", "follow_ups"), ("looked_up", "lookups")):
            weights[kind] *= min(sum(len(getattr(tool, lines)) for tool in self.tools[:self.asked]), MOST_LINES)
        return weights

    def request(self, i: int, draft: Draft) -> Turn:
        return Turn(speech.finished(draft.text(), self.rng), [self.call(i, draft)])

    def outcome(self, calls: list[dict]) -> list:
        """Results that ask for nothing more, whatever they say."""
        def one(call: dict) -> object:
            plain = {key: value for key, value in call["arguments"].items() if isinstance(value, str | int | float)}
            noise, code = templates.pick("result_noise", self.rng), templates.pick("code", self.rng)
            return self.rng.choice(["ok", "done", None, True, {"ok": True}, {"status": "success"}, {"id": code}, {"status": "ok", **plain}, plain, [],
                                    self.rng.randint(0, 200), {"result": self.rng.randint(1, 9999) / 10}, noise, {"text": noise},
                                    {"error": templates.pick("error", self.rng)}, [{"id": code, "name": templates.pick("title", self.rng)}]])

        return [one(call) for call in calls]

    def then(self, first: Turn, second: Turn) -> list[Turn]:
        """Two requests, between which the model may have seen results."""
        if first.calls and not unsaid(first.calls) and self.rng.random() < 0.35:
            return [first, Turn("", [], self.outcome(first.calls)), second]
        return [first, second]

    def dialogue(self, kind: str, turns: list[Turn], about: list[int]) -> Example | None:
        if any(self.is_unlisted(i, call["arguments"]) for i in about for turn in turns for call in turn.calls if call["name"] == self.tools[i].name):
            return None
        if len(turns) > 1 and self.rng.random() < OLDER_SHARE and (older := self.plain(j := self.rng.randrange(self.asked))):
            turns, about = [*older.turns, *turns], [*about, j]
        return Example(kind, turns, self.offer(about))

    def gap(self, i: int) -> tuple[Draft, str] | None:
        """A request that lacks just one value, which can be said alone."""
        if not (draft := self.draft(i, "?", 0)):
            return None
        gaps = [key for key, value in draft.arguments().items() if unsaid(value)]
        return (draft, gaps[0]) if len(gaps) == 1 and draft.args[gaps[0]].kind not in ("bool", "object") else None

    def completed(self, i: int) -> Example | None:
        if not (found := self.gap(i)):
            return None
        draft, key = found
        said, value = draft.args[key].draw(self.rng)
        first = self.request(i, draft)
        if self.rng.random() < 0.3:  # a client that asked in prose kept no call
            first = Turn(first.query, [], learnt=False)
        if self.rng.random() < 0.12:
            return self.dialogue("completed", [first, Turn(templates.pick("giving_up", self.rng), [])], [i])
        pool = "place_answer" if f"the {{{key}}}" in " ".join(text for _, text, _ in self.tools[i].lines) else "answer"
        text = speech.framed(pool, self.rng, x=said, name=" ".join(words_of(key)))
        return self.dialogue("completed", [first, Turn(text, [self.call(i, replace(draft, slots=draft.slots | {key: (said, value)}))])], [i])

    def changed(self, i: int) -> Example | None:
        if not (found := self.variants(i, 2)):
            return None
        path, (before, after) = found
        said, value = after.slots[path]
        alike = sum(isinstance(other, int | float) == isinstance(value, int | float) and find(after.args, key).kind != "enum"
                    for key, (_, other) in after.slots.items())
        pool = "change_named" if alike > 1 else "change_number" if isinstance(value, int | float) else "change"
        text = speech.framed(pool, self.rng, x="the " * (f"the {{{path}}}" in after.template) + said, name=" ".join(words_of(path)))
        return self.dialogue("changed", self.then(self.request(i, before), Turn(text, [self.call(i, after)])), [i])

    def follow_up(self, i: int) -> Example | None:
        if not self.tools[i].follow_ups:
            return None
        sequel = self.rng.choice(self.tools[i].follow_ups)
        if (j := self.places.get(sequel.first)) is None or not (first := self.draft(j, "!+", 0)):
            return None
        kept = {key: first.arguments().get(key) for key in sequel.kept}
        if unsaid(kept):
            return None
        for key, step in sequel.nudges.items():
            kept[key] = round(kept[key] + step, 2)  # type: ignore[operator]
        second = draw_line(self.tools[i].args, sequel.template, kept | sequel.fixed, self.rng)
        if not self.allowed(i, second.arguments()):
            return None
        return self.dialogue("follow_up", self.then(self.request(j, first), Turn(second.text(), [self.call(i, second)])), [i, j])

    def new_subject(self, i: int) -> Example | None:
        """A request that owes nothing to the one before it."""
        j = self.rng.randrange(self.asked)
        first = self.draft(j, "!+!+?", 0)
        second = self.rng.choice([self.plain, self.plain, self.plain, self.near_miss, self.off_topic, self.negated])(i)
        if not first or not second:
            return None
        return self.dialogue("new_subject", self.then(self.request(j, first), second.turns[0]), [i, j])

    def finished(self, i: int) -> Example | None:
        if not (example := self.rng.choice([self.plain, self.plain, self.written, self.several])(i)) or example.refused:
            return None
        return replace(example, kind="finished", turns=[*example.turns, Turn("", [], self.outcome(example.turns[0].calls))])

    def looked_up(self, i: int) -> Example | None:
        rng, tool = self.rng, self.tools[i]
        if not tool.lookups:
            return None
        sequel = rng.choice(tool.lookups)
        if (j := self.places.get(sequel.first)) is None:
            return None
        both = draw_line(self.tools[j].args | tool.args, sequel.template, sequel.fixed, rng)
        asked, wanted = replace(both, args=self.tools[j].args), replace(both, args=tool.args)
        first = self.request(j, asked)
        if rng.random() < 0.15:
            failure: object = rng.choice([{"error": templates.pick("error", rng)}, [], None, {"found": False}])
            return self.dialogue("looked_up", [first, Turn("", [], [failure])], [i, j])
        found = {key: tool.args[key].draw(rng, plain=True) for key, value in wanted.arguments().items() if value is None}
        call = self.call(i, replace(wanted, slots=wanted.slots | found))
        if not self.allowed(i, call["arguments"]):
            return None
        turns = [first, Turn("", [call], [self.record({key: value for key, (_, value) in found.items()}, first.calls[0]["arguments"])])]
        return self.dialogue("looked_up", turns + [Turn("", [], self.outcome([call]))] * (rng.random() < 0.5), [i, j])

    def record(self, found: dict, asked: dict) -> object:
        """A lookup's result, in one of the shapes that tools return."""
        rng = self.rng
        if len(found) == 1 and rng.random() < 0.15:
            return next(iter(found.values()))
        fields = [(words_of(key)[-1] if len(found) == 1 and rng.random() < 0.3 else key, value) for key, value in found.items()]
        fields += [(key, value) for key, value in asked.items() if isinstance(value, str) and rng.random() < 0.6]
        fields += [tuple(templates.pick("idle_field", rng).split(": ", 1)) for _ in range(rng.randint(0, 2))]  # type: ignore[misc]
        record = dict(reversed(fields))
        record = dict(rng.sample(list(record.items()), len(record)))
        return rng.choice([record, record, record, [record], {"result": record}])

    def stating(self, example: Example | None, key: str, said: str) -> Example | None:
        """Put a standing value in an example's facts or system text."""
        rng = self.rng
        if not example:
            return None
        if rng.random() < 0.5:
            facts = list((idle_facts(rng, self.schemas) if rng.random() < 0.5 else {}).items())
            facts.insert(rng.randint(0, len(facts)), (speech.framed("fact_key", rng, name=key), said))
            return replace(example, facts=dict(facts))
        sentence = speech.framed("standing_value", rng, x=said, name=" ".join(words_of(key)))
        return replace(example, system=f"{templates.pick('system_role', rng)} {sentence}" if rng.random() < 0.5 else sentence)

    def defaulted(self, i: int) -> Example | None:
        if not (found := self.gap(i)) or not can_stand(self.tools[i], found[1]):
            return None
        draft, key = found
        draft.slots[key] = draft.args[key].draw(self.rng)
        return self.stating(self.dialogue("defaulted", [self.request(i, draft)], [i]), key, draft.slots[key][0])

    def overridden(self, i: int) -> Example | None:
        if not (draft := self.draft(i, "!+", 0)) or not (keys := [key for key in draft.slots if can_stand(self.tools[i], key)]):
            return None
        key = self.rng.choice(keys)
        return self.stating(self.dialogue("overridden", [self.request(i, draft)], [i]), key, draft.args[key].draw(self.rng)[0])

    def negated(self, i: int) -> Example | None:
        return self.not_asked("negated", i)


def can_stand(tool: Tool, key: str) -> bool:
    """Whether an argument is the sort that has a usual value, as a room has and a message has not."""
    arg = tool.args.get(key)
    return arg is not None and arg.kind in ("str", "enum") and not {*words_of(key)} & {*templates.pools()["never_standing"]}
