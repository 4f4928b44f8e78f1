"""Read and check kit files (*.kit). docs/tuning.md describes the format."""
import json
import random
import re
from collections.abc import Iterator

import templates
from kits import ITEMS, TYPES, Arg, Draft, Sequel, Tool, Written, draw_line, find, unsaid

CHECK_DRAWS = 12
PYTHON_TYPES = {"int": int, "num": int | float, "bool": bool, "object": dict}


def parse_arg(tool: Tool, text: str) -> None:
    spec, _, description = text.partition("|")
    if len(spec.split()) < 2:
        raise ValueError("write arg NAME TYPE VALUES | description")
    path, kind, *rest = spec.split(None, 2)
    if kind not in TYPES and kind not in ITEMS:
        raise ValueError(f"unknown type {kind!r}")
    values: list = templates.split_items("".join(rest))
    held = ITEMS.get(kind, kind)
    if not values and kind not in ("bool", "object", "date", "time", "date-time"):
        raise ValueError(f"a {kind} needs values")
    if held in ("int", "num"):
        if not (bounds := re.fullmatch(r"(-?[\d.]+?) *\.\. *(-?[\d.]+)", values[0])):
            raise ValueError("write a range as LOW..HIGH")
        values = [json.loads(bound) for bound in bounds.groups()]
    elif held == "enum":
        values = [(v.strip(), (ways or v.replace("_", " ")).split("/")) for v, _, ways in (i.partition("=") for i in values)]
    elif held == "str":
        if unknown := [v for v in values if v.startswith("@") and v[1:] not in templates.pools()]:
            raise ValueError(f"no pool is called {unknown[0]}")
        values = [((value or said).strip(), [said.strip()]) for said, _, value in (i.partition("=>") for i in values)]
    parent, _, name = path.rstrip("*").rpartition(".")
    (find(tool.args, parent).fields if parent else tool.args)[name] = Arg(name, path.endswith("*"), kind, values, description.strip())


def split_values(tool: Tool, rest: str) -> tuple[str, dict, dict]:
    """Split `TEMPLATE -> a=1, b+=2` into the template, the fixed values and the nudges."""
    text, _, tail = rest.partition(" -> ")
    fixed, nudges = {}, {}
    for pair in filter(None, re.split(r",\s*(?=[\w.]+[+-]?=)", tail)):
        if not (found := re.fullmatch(r"\s*([\w.]+)([+-]?)=(.*)", pair)):
            raise ValueError("write -> name=value, name=value")
        path, sign, value = found.groups()
        if sign:
            nudges[path] = json.loads(sign.strip("+") + value.strip())
        else:
            fixed[path] = find(tool.args, path).fixed(value.strip())
    return text.strip(), fixed, nudges


def trial_drafts(args: dict[str, Arg], text: str, fixed: dict) -> Iterator[Draft]:
    rng = random.Random(0)
    return (draw_line(args, text, fixed, rng) for _ in range(CHECK_DRAWS if templates.CHOICE.search(text) else 1))


def parse_line(tool: Tool, mark: str, rest: str) -> None:
    text, fixed, nudges = split_values(tool, rest)
    if nudges:
        raise ValueError("only a > line can move a value")
    for draft in trial_drafts(tool.args, text, fixed):
        if mark in "!+" and unsaid(draft.arguments()):
            raise ValueError(f"a required value is not given in {draft.text()!r}")
        if mark == "?" and not unsaid(draft.arguments()):
            raise ValueError("a ? line must leave a required value out")
    tool.lines.append((mark, text, fixed))


def named(kit: list[Tool], name: str) -> Tool:
    for tool in kit:
        if tool.name == name:
            return tool
    raise ValueError(f"no tool of the kit is called {name!r}")


def check_value(arg: Arg, kind: str, value: object) -> None:
    if kind in ITEMS and isinstance(value, list):
        for item in value:
            check_value(arg, ITEMS[kind], item)
    elif kind in ITEMS or not isinstance(value, PYTHON_TYPES.get(kind, str)):  # type: ignore[arg-type]
        raise ValueError(f"{arg.name} cannot be {json.dumps(value)}")
    elif isinstance(value, dict) and arg.fields:  # an object without fields takes any
        check_arguments(arg.fields, value)
    elif kind == "enum" and value not in dict(arg.values):
        raise ValueError(f"{value!r} is not a value of {arg.name}")


def check_arguments(args: dict[str, Arg], arguments: dict) -> None:
    for name, value in arguments.items():
        if value is not None or not find(args, name).required:
            check_value(find(args, name), find(args, name).kind, value)
    if absent := [arg.name for arg in args.values() if arg.required and arg.name not in arguments]:
        raise ValueError(f"{absent[0]} is required; write null if it is not said")


def parse_written(kit: list[Tool], rest: str) -> None:
    text, _, tail = rest.rpartition(" => ")
    calls: list[dict] = []
    while text and (tail := tail.strip()):
        name, _, tail = tail.partition(" ")
        arguments, end = json.JSONDecoder().raw_decode(tail)
        if not isinstance(arguments, dict):
            raise ValueError("a call's arguments are a JSON object")
        check_arguments(named(kit, name).args, arguments)
        calls.append({"name": name, "arguments": arguments})
        tail = tail[end:]
    if not text or not calls:
        raise ValueError('write = REQUEST => tool {"name":value} ...')
    named(kit, calls[0]["name"]).written.append(Written(text.strip(), calls))


def parse_follow_up(kit: list[Tool], tool: Tool, rest: str) -> None:
    head, _, rest = rest.partition(" | ")
    name, _, keep = head.partition(" keep ")
    first, kept = named(kit, name.strip()), re.findall(r"\w+", keep)
    text, fixed, nudges = split_values(tool, rest)
    if not text:
        raise ValueError("write > FIRST_TOOL keep ARG,ARG | TEMPLATE")
    if any(find(first.args, key).kind != find(tool.args, key).kind for key in kept):
        raise ValueError("a kept argument must have one type in both tools")
    if any(key not in kept or tool.args[key].kind not in ("int", "num") for key in nudges):
        raise ValueError("only a kept number can move")
    for draft in trial_drafts(tool.args, text, dict.fromkeys(kept, 0) | fixed):
        if unsaid(draft.arguments()):
            raise ValueError(f"a required value is neither kept nor given in {draft.text()!r}")
    tool.follow_ups.append(Sequel(first.name, text, fixed, kept, nudges))


def parse_lookup(kit: list[Tool], tool: Tool, rest: str) -> None:
    name, _, rest = rest.partition(" | ")
    lookup = named(kit, name.strip())
    both = Tool("", "", lookup.args | tool.args)
    text, fixed, _ = split_values(both, rest)
    for draft in trial_drafts(both.args, text, fixed):
        values = draft.arguments()
        if any(arg.required and values.get(key) is None for key, arg in lookup.args.items()):
            raise ValueError(f"a required value of {lookup.name} is not given in {draft.text()!r}")
        if not unsaid(values):
            raise ValueError("a < line must leave a required value for the result to give")
    tool.lookups.append(Sequel(lookup.name, text, fixed))


def parse(kits: list[list[Tool]], head: str, rest: str) -> None:
    if head == "kit":
        kits.append([])
    elif not kits or (head != "tool" and not kits[-1]):
        raise ValueError("a kit line and then a tool line must come first")
    elif head == "tool":
        name, _, description = rest.partition("|")
        kits[-1].append(Tool(name.strip(), description.strip()))
    elif head == "arg":
        parse_arg(kits[-1][-1], rest)
    elif head in ("!", "+", "?", "-"):
        parse_line(kits[-1][-1], head, rest)
    else:
        raise ValueError(f"unknown line {head!r}")


def load(path: str) -> list[list[Tool]]:
    """Return the file's kits, or raise a ValueError that lists every faulty line."""
    kits: list[list[Tool]] = []
    errors, later = [], []  # a line that names other tools waits until all are known
    with open(path, encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            head, _, rest = line.strip().partition(" ")
            try:
                if head in ("=", ">", "<") and kits and kits[-1]:
                    later.append((number, head, rest, kits[-1], kits[-1][-1]))
                elif head and not head.startswith("#"):
                    parse(kits, head, rest)
            except ValueError as error:
                errors.append((number, error))
    for number, head, rest, kit, tool in later:
        try:
            if head == "=":
                parse_written(kit, rest)
            else:
                (parse_follow_up if head == ">" else parse_lookup)(kit, tool, rest)
        except ValueError as error:
            errors.append((number, error))
    if errors:
        raise ValueError("\n".join(f"{path}:{number}: {error}" for number, error in sorted(errors, key=lambda pair: pair[0])))
    return kits
