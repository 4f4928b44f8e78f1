"""Dates as people say them. The engine does the calendar arithmetic and shows the result, so the model learns only to copy it."""
import datetime
import random
import re
from dataclasses import dataclass

import prompt
import templates
from lesson import Lesson, Turn

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
MONTHS = templates.MONTHS.lower().split()
COUNTS = {word: n for n, word in enumerate(templates.UNITS.split())} | {"a": 1, "an": 1}
NAMED_DAYS = {"today": 0, "tonight": 0, "this morning": 0, "this afternoon": 0, "this evening": 0, "tomorrow": 1, "day after tomorrow": 2,
              "yesterday": -1, "day before yesterday": -2, "last night": -1}
MONTH, DAY = f"({'|'.join(MONTHS)})", r"(\d\d?)(?:st|nd|rd|th)?"
LENGTH = rf"(\d+|{'|'.join(COUNTS)}) (minute|hour|day|week)s?"
RELATIVE = re.compile(rf"(?i)\b(?:{'|'.join(NAMED_DAYS)}|(?:(?:this|next|last) )?(?:{'|'.join(WEEKDAYS)})|in {LENGTH}|{LENGTH} (?:ago|from now)"
                      rf"|(?:{MONTH} {DAY}|{DAY} (?:of )?{MONTH})\b(?!(?:\W+\w+){{0,4}}\W+[12]\d{{3}}\b))\b")
PAST = re.compile(r"(?i)\b(was|were|did|had|since|ago|yesterday|last)\b")
CLOCK = re.compile(r"(?i)\d:\d\d|\d ?[ap]\.?m\b|\bat \d|\d in the (morning|afternoon|evening)|\b(noon|midnight)\b")
SPOKEN_CLOCK = re.compile(rf"(?i)\b(?:noon|midnight|(?<![:.])(1[0-2]|0?[1-9]|{'|'.join(templates.UNITS.split()[1:13])})(?:[:.]([0-5]\d))?"
                          r" ?(?:([ap])\.?m|in the (morning|afternoon|evening)))\b")
RELATIVE_SHARE = 0.55


@dataclass(frozen=True)
class Moment:
    """A value that waits for the lesson's clock."""

    day: str  # YYYY-MM-DD, or words
    time: str  # HH:MM, or empty if the words give it
    parts: str  # "date", "time", "zoned-time" or "date-time"


def draw(kind: str, rng: random.Random) -> tuple[str, object]:
    """A date, a time or both, as said and as passed."""
    if kind != "date" and rng.random() < 0.08:
        said = rng.choice([f"in {rng.choice([5, 10, 15, 20, 25, 30, 40, 45, 90])} minutes", f"in {rng.randint(2, 8)} hours", "in an hour"])
        return said, Moment(said, "", kind)
    if kind in ("time", "zoned-time"):
        said, time = templates.clock(rng)
        return said, time if kind == "time" else Moment("today", time, kind)
    said, day = templates.date(rng)
    if rng.random() < RELATIVE_SHARE:
        said = templates.pick("relative_day", rng)
        day = next(RELATIVE.finditer(said))[0]
    if kind == "date":
        return said, Moment(day, "", kind)
    clock, time = templates.clock(rng)
    return (clock, Moment("today", time, kind)) if rng.random() < 0.15 else (f"{said} at {clock}", Moment(day, time, kind))


def resolve(said: str, now: datetime.datetime, past: bool) -> str:
    """What a match of RELATIVE means: YYYY-MM-DD, with HH:MM after a length of minutes or hours."""
    said = said.lower()
    *first, last = said.split()
    if length := re.search(LENGTH, said):
        count = (COUNTS[length[1]] if length[1] in COUNTS else int(length[1])) * (-1 if last == "ago" else 1)
        then = now + datetime.timedelta(**{length[2] + "s": count})
        return f"{then:%Y-%m-%d %H:%M}" if length[2] in ("minute", "hour") else f"{then:%Y-%m-%d}"
    if said in NAMED_DAYS:
        days = NAMED_DAYS[said]
    elif last in WEEKDAYS:
        apart = WEEKDAYS.index(last) - now.weekday()
        days = {"this": apart % 7, "next": apart + 7, "last": apart % 7 - 7, "": (apart - 1) % 7 + 1}["".join(first)]
    else:
        month, day = next(n for n, name in enumerate(MONTHS, 1) if name in said), int(re.findall(r"\d+", said)[0])
        year = now.year - ((month, day) > (now.month, now.day)) if past else now.year + ((month, day) < (now.month, now.day))
        return f"{year}-{month:02}-{day:02}"
    return f"{now + datetime.timedelta(days):%Y-%m-%d}"


def in_figures(found: re.Match) -> str:
    """What a match of SPOKEN_CLOCK is on the 24-hour clock."""
    hour, minute, half, part = (text.lower() for text in found.groups(""))
    if not hour:
        return "12:00" if found[0].lower() == "noon" else "00:00"
    return f"{(COUNTS.get(hour) or int(hour)) % 12 + 12 * (half == 'p' or part in ('afternoon', 'evening')):02}:{minute or '00'}"


def zone_of(now: datetime.datetime) -> str:
    return now.isoformat()[-6:].replace("+00:00", "Z")


def worked_out(query: str, now: datetime.datetime, zoned: bool) -> dict[str, str]:
    """The dates that the engine shows with a request. Zoned says that a tool on offer takes an RFC 3339 time."""
    dates = {found[0]: resolve(found[0], now, bool(PAST.search(query))) for found in RELATIVE.finditer(query)}
    if zoned and CLOCK.search(query) and not dates and not re.search(r"\b\d{4}\b", query):
        dates["today"] = f"{now:%Y-%m-%d}"
    dates |= {found[0]: in_figures(found) for found in SPOKEN_CLOCK.finditer(query)}
    if zoned and (dates or CLOCK.search(query)):
        dates["zone"] = zone_of(now)
    return dates


def settled(value: object, shown: dict[str, str], now: datetime.datetime) -> object:
    if isinstance(value, dict):
        return {key: settled(item, shown, now) for key, item in value.items()}
    if isinstance(value, list):
        return [settled(item, shown, now) for item in value]
    if not isinstance(value, Moment):
        return value
    day, _, time = (shown.get(value.day.lower()) or resolve(value.day, now, False) if RELATIVE.fullmatch(value.day) else value.day).partition(" ")
    time = value.time or time
    return {"date": day, "time": time, "zoned-time": f"{time}:00{zone_of(now)}", "date-time": f"{day}T{time}:00{zone_of(now)}"}[value.parts]


def draw_now(rng: random.Random) -> datetime.datetime:
    zone = datetime.timezone(datetime.timedelta(hours=rng.choice([0, 0, 0, 1, 2, -5, -4, -8, -7, 5.5, 8, 9, 10, -3])))
    return datetime.datetime(2024, 1, 1, tzinfo=zone) + datetime.timedelta(days=rng.randrange(3000), minutes=rng.randint(6 * 60, 22 * 60))


def show(turns: list[Turn], tools: list[dict], now: datetime.datetime) -> None:
    """Give requests the dates that the engine would show with them."""
    offered = "".join(map(prompt.tool_text, tools))
    for turn in turns if prompt.TAKES_DATES.search(offered) else []:
        turn.dates = worked_out(turn.query, now, bool(prompt.TAKES_ZONE.search(offered)))


def settle(lesson: Lesson, now: datetime.datetime) -> None:
    """Show each request its dates, and give each Moment its value."""
    lesson.now = now
    for example in lesson.examples:
        show(example.turns, [lesson.tools[i] for i in example.shown], now)
        shown: dict[str, str] = {}
        for turn in example.turns:
            shown |= {said.lower(): day for said, day in turn.dates.items()}
            for call in turn.calls:
                call["arguments"] = settled(call["arguments"], shown, now)
