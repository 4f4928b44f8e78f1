"""Fit an adapter's confidence: the chance that a delivered answer is right, by logistic regression on the engine's signals."""
import json
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import report

RIDGE = 1.0
NEWTON_STEPS = 30
FEWEST = 20  # right answers, and wrong ones


def fit(signals: list[list[float]], right: list[bool]) -> list[float]:
    if min(sum(right), len(right) - sum(right)) < FEWEST:
        raise ValueError(f"{sum(right)} of {len(right)} delivered answers are right; a fit needs {FEWEST} right and {FEWEST} wrong")
    x, y = np.array(signals), np.array(right)
    weights = np.zeros(x.shape[1])
    for _ in range(NEWTON_STEPS):
        p = 1 / (1 + np.exp(-x @ weights))
        weights += np.linalg.solve((x.T * (p * (1 - p))) @ x + RIDGE * np.eye(len(weights)), x.T @ (y - p) - RIDGE * weights)
    return [round(float(weight), 4) for weight in weights]


def fit_answers(cases: list[dict], answers: dict[str, dict]) -> list[float]:
    """Only answers that passed every other gate count, since confidence decides no others."""
    rows = [(answer["signals"], not verdict.failure) for case, verdict in zip(cases, report.judge(cases, answers), strict=True)
            if (answer := answers.get(case["id"], {})).get("function_calls") and not answer.get("suppressed_calls")]
    return fit([signals for signals, _ in rows], [right for _, right in rows])


def store(adapter: Path, weights: list[float]) -> None:
    with safe_open(adapter, "numpy") as file:
        metadata = (file.metadata() or {}) | {"confidence": json.dumps(weights)}
    partial = adapter.with_suffix(".partial")
    save_file(load_file(adapter), partial, metadata)
    partial.replace(adapter)
