"""The ways in which people say the same request: in words, in a hurry, at length."""
import random
import re

import templates
from kits import SLOT, Draft, find

SCALES = [(10**9, [" billion"]), (10**6, [" million", " million", "M"]), (1000, ["k", " thousand"])]
KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"


def lowered(text: str) -> str:
    """Make a sentence fit inside another."""
    keep = re.match(r"I\b|\w[A-Z]", text)
    return (text if keep else text[:1].lower() + text[1:]).rstrip(".!?")


def raised(text: str) -> str:
    return text[:1].upper() + text[1:]


def framed(pool: str, rng: random.Random, **parts: str) -> str:
    return re.sub(r"\{(\w+)\}", lambda m: parts[m[1]], templates.pick(pool, rng))


def mistyped(word: str, rng: random.Random) -> str:
    i = rng.randrange(1, len(word) - 1)
    at = KEYBOARD.index(word[i])
    near = rng.choice((KEYBOARD[max(at - 1, 0):at] + KEYBOARD[at + 1:at + 2]).strip())
    return word[:i] + rng.choice([word[i + 1] + word[i] + word[i + 2:], word[i + 1:], word[i] + word[i:], near + word[i + 1:]])


def add_typos(draft: Draft, rng: random.Random) -> None:
    """Spoil a word or two of the wording. Values stay as they are, since they are copied."""
    for _ in range(rng.choice([1, 1, 2])):
        if words := [m for m in re.finditer(r"\{[^}]*\}|\b[a-z]{4,}\b", draft.template) if m[0].isalpha()]:
            word = rng.choice(words)
            draft.template = draft.template[:word.start()] + mistyped(word[0], rng) + draft.template[word.end():]


def scaled(value: int, rng: random.Random) -> str:
    size, names = next(scale for scale in SCALES if value >= scale[0])
    return f"{value / size:.12g}{rng.choice(names)}"


def is_share(draft: Draft, path: str) -> bool:
    return bool(re.search(r"(?i)as a (decimal|fraction)|probability|0 (to|and) 1\b", find(draft.args, path).description))


def vary_values(draft: Draft, rng: random.Random) -> None:
    """Spell out, scale or group numbers, and quote text, where the slot stands as a word of its own."""
    in_words, quote = rng.random() < 0.3, rng.choice("'\"") if rng.random() < 0.12 else ""
    for slot in SLOT.finditer(draft.template):
        said, value = draft.slots[slot[1]]
        ends_word = draft.template[slot.end():][:1] in ("", " ", ",", ".", "?")
        alone = draft.template[:slot.start()][-1:] in ("", " ") and ends_word
        if isinstance(value, int) and said == str(value):
            if alone and in_words and value >= 0 and (value <= 100 or (len(str(value).rstrip("0")) == 1 and value < 100_000)):
                said = templates.number_words(value, rng.choice(" -"))
            elif value >= 10_000 and value % 1000 == 0 and ends_word and rng.random() < 0.45:
                said = scaled(value, rng)
            elif value >= 3000 and value % 10 == 0 and rng.random() < 0.4:
                said = f"{value:,}"
        elif alone and isinstance(value, float) and said == str(value) and 0 < value < 1 and is_share(draft, slot[1]) and rng.random() < 0.6:
            said = f"{value * 100:g}{rng.choice(['%', '%', ' percent'])}"
        elif alone and said == value and find(draft.args, slot[1]).kind == "str":
            said = quote + said + quote
        draft.slots[slot[1]] = said, value


def finished(text: str, rng: random.Random) -> str:
    """Vary what carries no meaning, for calls and refusals alike, so that style never tells them apart."""
    roll = rng.random()
    if roll < 0.07:
        text = f"{templates.pick('opener', rng)} {lowered(text)}"
    elif roll < 0.12:
        text = f"{templates.pick('background', rng)} {raised(text)}"
    elif roll < 0.15:
        text = f"{text.rstrip('.')}{'' if text[-1] in '?!' else '.'} {templates.pick('closer', rng)}"
    roll = rng.random()
    if roll < 0.45:
        question = re.match(r"(?i)(what|how|who|when|where|which|why|is|are|did|can|could|would|will)\b", text)
        return raised(text) + ("" if text[-1] in ".?!" or roll < 0.1 else "?" if question else ".")
    return lowered(text) if roll < 0.55 and text[1:].islower() else text
