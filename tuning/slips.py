"""Answers that pass over an optional value and come back for it, so that the model learns to mend that slip of its own."""
import random

from lesson import Lesson

SLIP_SHARE = 0.15  # of the answers in which one can happen


def add_slips(lesson: Lesson, rng: random.Random) -> Lesson:
    required = {tool["name"]: tool["parameters"]["required"] for tool in lesson.tools}
    for example in lesson.examples:
        turn = example.turns[-1]
        if len(turn.calls) != 1 or example.name_only:
            continue
        arguments = turn.calls[0]["arguments"]
        keys = list(arguments)
        places = [i for i, key in enumerate(keys[:-1]) if key not in required[turn.calls[0]["name"]]]
        if places and rng.random() < SLIP_SHARE:
            i = rng.choice(places)
            arguments[keys[i]], turn.slip = arguments.pop(keys[i]), keys[i + 1]
    return lesson
