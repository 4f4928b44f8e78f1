"""Write the float model's best next tokens along some answers, which the Go engine is tested against.

usage: golden.py ADAPTER OUT [LESSONS]
"""
import json
import sys
from pathlib import Path

import torch

import prompt
from lesson import Lesson
from llama import Llama, Pack
from mix import Mix

BEST = 8
REQUESTS = 4


def golden(model: Llama, lesson: Lesson) -> dict:
    header = model.encode(prompt.HEADER)
    pack, examples = Pack(header), lesson.examples[:REQUESTS]
    shown = sorted({i for example in examples for i in example.shown})
    tools = [model.encode(prompt.tool_text(lesson.tools[i])) for i in shown]
    segments = [pack.add(ids, prompt.TURN_START - len(ids), []) for ids in tools]
    requests: list[dict] = []
    ends = []
    for example in examples:
        first = example.turns[0]
        turn, answer = model.encode(prompt.turn_text(first)), model.encode(prompt.answer_text(first.calls))[:-1]
        offered = [shown.index(i) for i in example.shown]
        pack.add(turn + answer, prompt.TURN_START, [segments[i] for i in offered])
        requests.append({"offered": offered, "turn": turn, "answer": answer})
        ends.append(len(pack.ids))
    hidden = model.hidden(pack.ids, pack.positions, pack.visible())
    for request, end in zip(requests, ends, strict=True):
        scores, ids = model.logits(hidden[end - len(request["answer"]) - 1:end]).log_softmax(-1).topk(BEST)
        request["best"], request["log_p"] = ids.tolist(), [[round(x, 3) for x in row] for row in scores.tolist()]
    return {"header": header, "start": prompt.TURN_START, "tools": tools, "requests": requests}


@torch.no_grad()
def main(adapter: str, out: str, lessons: str = "2") -> None:
    model, mix = Llama(adapter), Mix(1, None, [])
    goldens = [golden(model, mix.lesson(100 + step)) for step in range(int(lessons))]
    Path(out).write_text(json.dumps(goldens, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
