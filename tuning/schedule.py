"""The learning rate of each step."""
WARMUP_STEPS = 12
DECAY_SHARE = 0.6


def rate(step: int, steps: int, peak: float) -> float:
    """Rise, hold, then fall in a line to almost nothing at the last step. Steps count from 1."""
    return peak * min(step / WARMUP_STEPS, 1, (steps - step + 1) / (steps * DECAY_SHARE))
