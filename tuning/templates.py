"""The template language of kits: (one|of these), [perhaps this], and named pools of text."""
import functools
import random
import re
import string
from pathlib import Path

KITS = Path(__file__).parent / "kits"
CHOICE = re.compile(r"\(([^()\[\]]*\|[^()\[\]]*)\)|\[([^()\[\]]*)\]")
UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
MONTHS = "January February March April May June July August September October November December"


def expand(template: str, rng: random.Random) -> str:
    """Settle every choice, innermost first."""
    count = 1
    while count:
        template, count = CHOICE.subn(lambda m: rng.choice(m[1].split("|") if m[1] else [rng.choice(m[2].split("|")), ""]), template)
    return template


def split_items(text: str) -> list[str]:
    return [item.strip() for item in text.split(";") if item.strip()]


@functools.cache
def pools() -> dict[str, list[str]]:
    """Lines of kits/*.pool are `NAME: a; b; c`, and a repeated name adds to its pool."""
    found: dict[str, list[str]] = {}
    for path in sorted(KITS.glob("*.pool")):
        for line in path.read_text(encoding="utf-8-sig").splitlines():
            name, _, items = line.partition(":")
            if items and not line.startswith("#"):
                found.setdefault(name, []).extend(split_items(items))
    return found


def pick(pool: str, rng: random.Random) -> str:
    """An entry of a pool, in which <other> is an entry of another, # a digit and ^ a capital letter."""
    text = expand(rng.choice(pools()[pool]), rng)
    text = re.sub(r"[#^]", lambda m: rng.choice("1234567890" if m[0] == "#" else string.ascii_uppercase), text)
    return re.sub(r"<(\w+)>", lambda m: pick(m[1], rng), text)


def number_words(n: int, joiner: str = " ") -> str:
    """Spell out 0 to 999,999."""
    for size, name in ((1000, "thousand"), (100, "hundred")):
        if n >= size:
            return f"{number_words(n // size, joiner)} {name}" + (f" {number_words(n % size, joiner)}" if n % size else "")
    if n < 20:
        return UNITS.split()[n]
    return TENS.split()[n // 10 - 2] + (joiner + number_words(n % 10) if n % 10 else "")


def listed(items: list[str], rng: random.Random) -> str:
    if len(items) == 1:
        return items[0]
    return ", ".join(items[:-1]) + (", and " if len(items) > 2 and rng.random() < 0.4 else " and ") + items[-1]


def date(rng: random.Random) -> tuple[str, str]:
    """A date as it is said, and in ISO 8601."""
    year, month, day = rng.randint(1995, 2032), rng.randint(1, 12), rng.randint(1, 28)
    iso, name = f"{year}-{month:02}-{day:02}", MONTHS.split()[month - 1]
    nth = f"{day}{'th' if 3 < day < 21 or day > 23 else ['st', 'nd', 'rd'][day % 10 - 1]}"
    return rng.choice([iso, f"{name} {day}, {year}", f"{name} {nth}, {year}", f"{day} {name} {year}", f"the {nth} of {name} {year}",
                       f"{name[:3]} {day} {year}"]), iso


def clock(rng: random.Random) -> tuple[str, str]:
    """A time of day as it is said, and on the 24-hour clock."""
    hour, minute = rng.randint(5, 23), rng.choice([0, 0, 0, 30, 30, 15, 45, 10, 20, 50])
    value, short = f"{hour:02}:{minute:02}", f"{(hour - 1) % 12 + 1}" + (f":{minute:02}" if minute else "")
    if value == "12:00" and rng.random() < 0.6:
        return "noon", value
    half = rng.choice(["am", " am", " AM", " in the morning"] if hour < 12 else
                      ["pm", " pm", " PM", " p.m.", " in the afternoon" if hour < 18 else " in the evening"])
    return rng.choice([value, short + half, short + half]), value
