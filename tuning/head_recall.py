"""Measure `thimble rank` on a catalogue and its requests: recall, two intents at once, and the no-tool-near signal."""

import argparse
import json
import random
import subprocess
from pathlib import Path

PAIRS = 200
FAR = "  no tool is near"


def rank(command: list[str], requests: list[str]) -> list[str]:
    text = "".join(" ".join(request.split()) + "\n" for request in requests)
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout.splitlines()


def shortlists(command: list[str], requests: list[str]) -> list[list[str]]:
    return [[match["name"] for match in json.loads(line)] for line in rank([*command, "--json"], requests)]


def show(what: str, count: int, total: int) -> None:
    print(f"{what}: {count} of {total} ({count / total:.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogue", help="a file of tools")
    parser.add_argument("requests", type=Path, help='JSON lines of {"query", "tool"}')
    parser.add_argument("--unrelated", type=Path, help="requests that no tool serves, one a line")
    parser.add_argument("--thimble", default="thimble", help="the command to run")
    args = parser.parse_args()
    command = [args.thimble, "rank", "--tools", args.catalogue, "--top", "5"]
    cases = [json.loads(line) for line in args.requests.read_text("utf-8-sig").splitlines() if line.strip()]
    queries = [case["query"] for case in cases]

    singles = list(zip(cases, shortlists(command, queries), strict=True))
    show("right tool first", sum(names[0] == case["tool"] for case, names in singles), len(cases))
    show("in the first five", sum(case["tool"] in names for case, names in singles), len(cases))

    rng = random.Random(0)
    pairs = [rng.sample(cases, 2) for _ in range(PAIRS)]
    joined = shortlists(command, [f"{a['query'].rstrip('.?!')} and {b['query']}" for a, b in pairs])
    both = sum(a["tool"] in names and b["tool"] in names for (a, b), names in zip(pairs, joined, strict=True))
    show("two requests joined by 'and', both tools in the first five", both, PAIRS)

    show("no tool near, though one fits", rank(command, queries).count(FAR), len(cases))
    if args.unrelated:
        unrelated = [line for line in args.unrelated.read_text("utf-8-sig").splitlines() if line.strip()]
        show("no tool near, for unrelated requests", rank(command, unrelated).count(FAR), len(unrelated))


if __name__ == "__main__":
    main()
