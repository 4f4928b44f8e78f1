"""Sort wrong answers into kinds, and measure how far confidence can be trusted."""
import collections
import itertools
import json
from dataclasses import dataclass

THRESHOLDS = (0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
BINS = 10


@dataclass
class Verdict:
    category: str
    wanted: bool  # whether a call is right
    delivered: bool
    confidence: float
    failure: str  # empty when the answer is right


def folded(value: object) -> object:
    if isinstance(value, dict):
        return {key: folded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [folded(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value.casefold() if isinstance(value, str) else value


def failure(want: list[dict], got: list[dict] | None) -> str:
    """The first thing that is wrong, ignoring letter case and the order of calls."""
    if got is None:
        return "no answer"
    if bool(want) != bool(got):
        return "needless call" if got else "no call"
    if len(want) != len(got):
        return "too few calls" if len(got) < len(want) else "too many calls"
    wanted, given = (sorted((call["name"], json.dumps(folded(call["arguments"]), sort_keys=True)) for call in calls) for calls in (want, got))
    if [name for name, _ in wanted] != [name for name, _ in given]:
        return "wrong tool"
    for (_, right), (_, said) in zip(wanted, given, strict=True):
        if right != said:
            right_keys, said_keys = set(json.loads(right)), set(json.loads(said))
            return "value left out" if right_keys - said_keys else "value added" if said_keys - right_keys else "wrong value"
    return ""


def accepted(case: dict, got: list[dict] | None) -> bool:
    """Whether an answer is among those that the case's "accept" allows, where "" allows leaving a value out."""
    def fits(call: dict, want: dict, accept: dict) -> bool:
        given = call["arguments"]
        return call["name"] == want["name"] and set(given) <= set(accept) and all(
            json.dumps(folded(given.get(key, "")), sort_keys=True) in [json.dumps(folded(value), sort_keys=True) for value in values]
            for key, values in accept.items())

    if not got or not case.get("accept") or len(got) != len(case["calls"]):
        return False
    return any(all(map(fits, order, case["calls"], case["accept"])) for order in itertools.permutations(got))


def judge(cases: list[dict], answers: dict[str, dict]) -> list[Verdict]:
    verdicts = []
    for case in cases:
        answer = answers.get(case.get("id", ""), {})
        got = answer.get("function_calls")
        kind = "" if accepted(case, got) else failure(case["calls"], got)
        verdicts.append(Verdict(case.get("category", ""), bool(case["calls"]), bool(got), answer.get("confidence") or 0, kind))
    return verdicts


def calibration_error(verdicts: list[Verdict]) -> float:
    """Over delivered answers in ten bins of confidence, the mean gap between confidence and the share that is right."""
    delivered = [v for v in verdicts if v.delivered]
    gaps: dict[int, float] = collections.defaultdict(float)
    for v in delivered:
        gaps[min(int(v.confidence * BINS), BINS - 1)] += v.confidence - (not v.failure)
    return sum(map(abs, gaps.values())) / max(len(delivered), 1)


def at_threshold(verdicts: list[Verdict], threshold: float) -> tuple[int, int, int]:
    """Answers right, delivered, and wrong among those delivered, if calls under the threshold are withheld."""
    kept = [v for v in verdicts if v.delivered and v.confidence >= threshold]
    right = sum(not v.wanted if v.delivered and v.confidence < threshold else not v.failure for v in verdicts)
    return right, len(kept), sum(bool(v.failure) for v in kept)


def text(verdicts: list[Verdict]) -> str:
    lines = []
    for category in ("", *sorted({v.category for v in verdicts} - {""})):
        own = [v for v in verdicts if category in ("", v.category)]
        kinds = collections.Counter(v.failure for v in own if v.failure)
        lines.append(f"{category or 'all':15} {len(own) - kinds.total():4}/{len(own):<4} " + ", ".join(f"{k} {n}" for k, n in kinds.most_common()))
    lines.append("\nthreshold  right  delivered  wrong among them")
    for threshold in THRESHOLDS:
        right, delivered, wrong = at_threshold(verdicts, threshold)
        lines.append(f"{threshold:9}  {right:5}  {delivered:9}  {wrong} ({wrong / max(delivered, 1):.0%})")
    return "\n".join([*lines, f"\ncalibration error {calibration_error(verdicts):.3f}"])
