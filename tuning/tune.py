"""Train the tool adapter, and measure it. docs/tuning.md is the manual."""
import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import cases
import kits
import report
from mix import Mix, load_kits


def run_train(args: argparse.Namespace) -> None:
    mix = Mix(args.seed, args.corpora, args.own)
    import train  # slow to load, and only two commands need it

    train.train(mix, args.run, args.start, train.Plan(args.steps, args.rate, args.threads or os.cpu_count() or 1, args.int8))


def run_loss(args: argparse.Namespace) -> None:
    import torch

    import train
    from llama import Llama
    from packed import PackedModel

    torch.set_num_threads(args.threads or torch.get_num_threads())
    for adapter in args.adapters:
        model = Llama(adapter)
        model.merge()
        print(adapter, json.dumps(train.measure(PackedModel(model), Mix(0, None, []).held_out_lessons(args.rounds))), flush=True)


def run_cases(args: argparse.Namespace) -> None:
    mix = Mix(0, args.corpora, [])
    rows = [case for n, lesson in enumerate(mix.held_out_lessons(args.rounds, args.files)) for case in cases.from_lesson(lesson, f"kit{n}")]
    for case in rows + mix.held_out_rows():
        print(json.dumps(case, ensure_ascii=False))


def run_report(args: argparse.Namespace) -> None:
    answers = {row["id"]: row for _, row in cases.read_lines(args.answers)}
    print(report.text(report.judge(cases.read(args.cases), answers)))


def run_confidence(args: argparse.Namespace) -> None:
    import confidence  # needs numpy

    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "answers.jsonl")
        command = [args.thimble, "eval", "--threshold", "0", "--adapter", args.adapter, "--out", out, args.cases]
        if subprocess.run(command, check=False).returncode:
            raise ValueError("thimble eval failed")
        numbered = [{"id": number, **case} for number, case in cases.read_lines(args.cases)]
        confidence.store(args.adapter, confidence.fit_answers(numbered, {row["id"]: row for _, row in cases.read_lines(out)}))


def run_average(args: argparse.Namespace) -> None:
    import average  # needs numpy

    average.average(args.adapters, args.out)


def run_kits(args: argparse.Namespace) -> None:
    rng = random.Random(0)
    tools: list[kits.Tool] = [tool for kit in load_kits(args.files) for tool in kit]
    print(len(tools), "tools,", sum(len(tool.lines) for tool in tools), "lines")
    for tool in rng.sample(tools, min(8, len(tools))):
        print(" ", tool.name, *(tool.request(rng, "!+") or ["has no ! or + line"]))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(description=__doc__)
    commands = top.add_subparsers(required=True)
    train = commands.add_parser("train", help="train an adapter, or resume a run")
    train.add_argument("run", type=Path, help="folder for the checkpoint, the log and adapter.safetensors")
    train.add_argument("--steps", type=positive, required=True, help="the step at which the learning rate has decayed and the run ends")
    train.add_argument("--start", help="adapter to start from (default: none, the base model)")
    train.add_argument("--own", type=Path, action="append", default=[], help="your own cases (.jsonl) or kits (.kit); may be repeated")
    train.add_argument("--seed", type=int, default=1)
    train.add_argument("--rate", type=float, default=2.2e-4, help="peak learning rate")
    train.add_argument("--int8", action="store_true", help="multiply by the frozen weights in int8, which is a third faster on x86")
    loss = commands.add_parser("loss", help="print the loss on the held-out kits, by kind of request")
    loss.add_argument("adapters", nargs="+")
    export = commands.add_parser("cases", help="print the held-out kits and corpus rows as cases for `thimble eval`")
    export.add_argument("files", type=Path, nargs="*", help="kits (default: all that are held out)")
    judge = commands.add_parser("report", help="print kinds of failure, error against threshold, and calibration")
    judge.add_argument("cases", type=Path)
    judge.add_argument("answers", type=Path, help="from `thimble eval --threshold 0 --out`")
    fit = commands.add_parser("confidence", help="calibrate an adapter's confidence on cases that it was not trained on, in place")
    fit.add_argument("adapter", type=Path)
    fit.add_argument("cases", type=Path)
    fit.add_argument("--thimble", default="thimble", help="the path of the command")
    mean = commands.add_parser("average", help="write the mean of adapters that continue one another")
    mean.add_argument("adapters", type=Path, nargs="+")
    mean.add_argument("--out", type=Path, required=True)
    check = commands.add_parser("kits", help="check kit files and print a few requests")
    check.add_argument("files", type=Path, nargs="+")
    for command in (train, export):
        command.add_argument("--corpora", type=Path, help="folder of the public corpora (default: kits only)")
    for command in (train, loss):
        command.add_argument("--threads", type=positive)
    for command in (loss, export):
        command.add_argument("--rounds", type=positive, default=1, help="lessons drawn from each kit")
    for command, run in ((train, run_train), (loss, run_loss), (export, run_cases), (judge, run_report), (fit, run_confidence),
                         (mean, run_average), (check, run_kits)):
        command.set_defaults(command=run)
    return top


def main(argv: list[str]) -> None:
    args = parser().parse_args(argv)
    try:
        args.command(args)
    except (OSError, ValueError) as error:
        raise SystemExit(f"tune: {error}") from error


if __name__ == "__main__":
    main(sys.argv[1:])
