"""Fit an adapter's confidence: the chance that a delivered answer is right, by logistic regression on the engine's signals."""
import json
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import report
from files import replace_file

RIDGE = 1.0
NEWTON_STEPS = 30
LEAST = {1: 0.1, 2: 0.0, 7: 0.0}  # weights of the signals that are probabilities: a less likely answer must never get more confidence
FEWEST = 20  # right answers, and wrong ones


def regress(x: np.ndarray, y: np.ndarray, held: dict[int, float]) -> np.ndarray:
    """The likeliest weights, but for those that are held at a value."""
    weights = np.array([held.get(i, 0.0) for i in range(x.shape[1])])
    free = [i for i in range(len(weights)) if i not in held]
    for _ in range(NEWTON_STEPS):
        p, own = 1 / (1 + np.exp(-x @ weights)), x[:, free]
        weights[free] += np.linalg.solve((own.T * (p * (1 - p))) @ own + RIDGE * np.eye(len(free)), own.T @ (y - p) - RIDGE * weights[free])
    return weights


def fit(signals: list[list[float]], right: list[bool], least: dict[int, float]) -> list[float]:
    if min(sum(right), len(right) - sum(right)) < FEWEST:
        raise ValueError(f"{sum(right)} of {len(right)} delivered answers are right; a fit needs {FEWEST} right and {FEWEST} wrong")
    x, y = np.array(signals), np.array(right)
    held: dict[int, float] = {}
    while True:
        weights = regress(x, y, held)
        if not (under := [i for i in least if weights[i] < least[i]]):
            return [round(float(weight), 4) for weight in weights]
        worst = min(under, key=lambda i: weights[i] - least[i])
        held[worst] = least[worst]


def fit_answers(cases: list[dict], answers: dict[str, dict]) -> list[float]:
    """Only answers that passed every other gate count, since confidence decides no others."""
    rows = [(answer["signals"], not verdict.failure) for case, verdict in zip(cases, report.judge(cases, answers), strict=True)
            if (answer := answers.get(case["id"], {})).get("function_calls") and not answer.get("suppressed_calls")]
    return fit([signals for signals, _ in rows], [right for _, right in rows], LEAST)


def store(adapter: Path, weights: list[float]) -> None:
    with safe_open(adapter, "numpy") as file:
        metadata = (file.metadata() or {}) | {"confidence": json.dumps(weights)}
    replace_file(adapter, lambda name: save_file(load_file(adapter), name, metadata))
