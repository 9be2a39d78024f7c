"""How often an answer is right, given what was said of it: Bayesian logistic regression on trials."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

_NEWTON_STEPS = 50
_MOST_SURE = 0.999


class Mark(NamedTuple):
    """A `Trial` in a tenth of the memory, since a night holds those of every task."""

    action_id: str
    time: datetime
    right: bool
    by_person: bool
    contested: bool
    applied: bool
    agent_right: bool
    confidence: float
    backing: float
    lean: float


class Prior(NamedTuple):
    """What is believed of each weight before any trial: the constant, confidence, backing and hardness."""

    means: tuple[float, float, float, float]
    spreads: tuple[float, float, float, float]


# The agent's sure answers are the easy cases. On real doubts a judge is taken to err at three times the
# odds, until people's decisions measure the true figure.
JUDGE = Prior(means=(0, 0.5, 0.7, -math.log(3)), spreads=(2.5, 0.5, 0.3, 0.6))
AGENT = Prior(means=(0, 1, 0, 0), spreads=(0.5, 0.15, 0.01, 0.01))


def logit(chance: float) -> float:
    chance = min(max(chance, 1 - _MOST_SURE), _MOST_SURE)
    return math.log(chance / (1 - chance))


def expit(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


class Calibration:
    def __init__(self, trials: Sequence[Mark], prior: Prior) -> None:
        rows = [(1.0, logit(trial.confidence), trial.backing, trial.by_person) for trial in trials]
        features = np.array(rows, dtype=float).reshape(-1, 4)
        right, lean = np.array([t.right for t in trials], float), np.array([t.lean for t in trials], float)
        means, precision = np.array(prior.means, float), np.diag(np.array(prior.spreads) ** -2.0)
        weights, curvature = means, precision
        for _ in range(_NEWTON_STEPS):
            expected = (1 + np.tanh((features @ weights + lean) / 2)) / 2
            curvature = precision + features.T @ (features * (expected * (1 - expected))[:, None])
            step = np.linalg.solve(curvature, features.T @ (right - expected) - precision @ (weights - means))
            size = np.abs(features @ step).max(initial=0)
            weights = weights + step / max(size, 1)  # a full step can overshoot where the curve is flat
            if size < 1e-6:
                break
        self._weights, self._covariance = weights, np.linalg.inv(curvature)

    def accuracy(self, confidence: float, backing: float = 0, *, z: float = 0) -> float:
        """The chance of being right on a hard case; with `z`, that many standard errors lower."""
        features = np.array([1.0, logit(confidence), backing, 1.0])
        error = math.sqrt(features @ self._covariance @ features) if z else 0
        # Errors are rare events, whose rate is skewed: z errors above it is a factor of 1 + z × error.
        log_odds = float(features @ self._weights) - math.log1p(z * error)
        return min(max(expit(log_odds), 1 - _MOST_SURE), _MOST_SURE)
