"""Rewrite a lesson's schemas, and its answers to match, so that the model must read a tool and cannot recall it."""
import copy
import random
import re

import prompt
import speech
import templates
from lesson import Lesson

CROSS_REFERENCE_SHARE = 0.3
STYLES = {"snake": 6, "camel": 2, "pascal": 0.5, "dotted": 1.5}


def words_of(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"([a-z])([A-Z])", r"\1_\2", name).lower()) or [name]


def spelt(words: list[str], style: str) -> str:
    if style in ("camel", "pascal"):
        return (words[0] if style == "camel" else words[0].title()) + "".join(word.title() for word in words[1:])
    return "_".join(words)


def renamed(name: str, what: str, style: str, rng: random.Random) -> str:
    words, roll = words_of(name), rng.random()
    synonyms = [entry.split() for entry in templates.pools()["synonyms"] if words[0] in entry.split()]
    if roll < 0.22 and synonyms:
        words[0] = rng.choice(rng.choice(synonyms))
    elif roll < 0.06:
        words.insert(0, templates.pick(f"{what}_prefix", rng))
    elif roll > 0.96:
        words = words[1:] + words[:1]
    elif roll > 0.89:
        words.append(templates.pick(f"{what}_suffix", rng))
    return spelt(words, style)


def distinct(old: list[str], new: list[str]) -> dict[str, str]:
    return dict(zip(old, new if len(set(new)) == len(new) else old, strict=True))


def rename_tools(lesson: Lesson, style: str, rng: random.Random) -> None:
    old = [tool["name"] for tool in lesson.tools]
    new = [renamed(name, "tool", style, rng) for name in old]
    if style == "dotted":
        shared = templates.pick("namespace", rng) if rng.random() < 0.5 else None
        new = [f"{shared or words_of(was)[-1]}.{name}" for was, name in zip(old, new, strict=True)]
    names = distinct(old, new)
    for named in (*lesson.tools, *lesson.calls()):
        named["name"] = names[named["name"]]


def rename_keys(schema: dict, calls: list[dict], style: str, rng: random.Random) -> None:
    old = list(schema["properties"])
    keys = distinct(old, [renamed(key, "key", style, rng) for key in old])
    schema["properties"] = {keys[key]: item for key, item in schema["properties"].items()}
    schema["required"] = [keys[key] for key in schema["required"] if key in keys]
    for call in calls:
        call["arguments"] = {keys[key]: value for key, value in call["arguments"].items()}


def respell_options(schema: dict, calls: list[dict], rng: random.Random) -> None:
    for key, item in schema["properties"].items():
        options = item.get("enum")
        if options and all(isinstance(option, str) for option in options) and rng.random() < 0.15:
            change = rng.choice([str.upper, lambda option: option.replace("_", " ").title(), lambda option: option.replace("_", "-")])
            new = distinct(options, [change(option) for option in options])
            item["enum"] = list(new.values())
            for arguments in (call["arguments"] for call in calls if key in call["arguments"]):
                arguments[key] = new.get(arguments[key], arguments[key])


def shuffle_keys(schema: dict, rng: random.Random) -> None:
    items = rng.sample(list(schema["properties"].items()), len(schema["properties"]))
    if rng.random() < 0.7:
        items.sort(key=lambda item: item[0] not in schema["required"])
    schema["properties"] = dict(items)


def nest(schema: dict, calls: list[dict], rng: random.Random) -> None:
    """Move the last few arguments into an object."""
    name, keys = templates.pick("group", rng), list(schema["properties"])
    if len(keys) < 2 or name in keys:
        return
    moved = keys[-rng.randint(2, len(keys)):]
    if any(prompt.TAKES_DATES.search(schema["properties"][key].get("description", "")) for key in moved):
        return  # the model is not shown a field's description, so it would lose the form of the date
    inner = {key: schema["properties"].pop(key) for key in moved}
    required = [key for key in moved if key in schema["required"]]
    schema["properties"][name] = {"type": "object", "properties": inner, "required": required}
    schema["required"] = [key for key in schema["required"] if key not in moved] + [name] * bool(required)
    for arguments in (call["arguments"] for call in calls):
        if values := {key: arguments.pop(key) for key in moved if key in arguments}:
            arguments[name] = values


def cross_reference(tools: list[dict], rng: random.Random) -> None:
    """Let descriptions speak of other tools, as real ones do. A tool is then full of words that ask for another."""
    purposes = [re.split(r"(?<=[a-z])[.:;,] ", tool.get("description", ""))[0].split()[:12] for tool in tools]
    for i, tool in enumerate(tools):
        j = rng.randrange(len(tools))
        if j != i and purposes[i] and purposes[j] and rng.random() < 0.7:
            verb, *rest = purposes[j]
            purpose = " ".join([re.sub(r"(?<!s)s$", "", verb.lower()), *rest]).rstrip(".")
            tool["description"] += " " + speech.framed("cross_reference", rng, name=tools[j]["name"], x=purpose)


def in_declared_order(value: object, schema: dict) -> object:
    if isinstance(value, list):
        return [in_declared_order(item, schema.get("items") or {}) for item in value]
    if isinstance(value, dict) and schema.get("properties"):
        return {key: in_declared_order(value[key], item) for key, item in schema["properties"].items() if key in value}
    return value


def disguised(lesson: Lesson, rng: random.Random) -> Lesson:
    lesson = copy.deepcopy(lesson)
    style = rng.choices(list(STYLES), list(STYLES.values()))[0]
    for tool in lesson.tools:
        schema = tool["parameters"] = {"type": "object", "properties": {}, "required": [], **tool["parameters"]}
        calls = [call for call in lesson.calls() if call["name"] == tool["name"]]
        respell_options(schema, calls, rng)
        rename_keys(schema, calls, "camel" if style == "camel" else "snake", rng)
        if rng.random() < 0.4:
            shuffle_keys(schema, rng)
        if rng.random() < 0.04:
            nest(schema, calls, rng)
        for call in calls:
            call["arguments"] = in_declared_order(call["arguments"], schema)
    rename_tools(lesson, style, rng)
    if rng.random() < CROSS_REFERENCE_SHARE:
        cross_reference(lesson.tools, rng)
    return lesson
