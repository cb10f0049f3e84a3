"""The choices that a caller makes about one run."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    seconds: float  # the time allowed for one statement
    simulate: bool = False  # also show formula, quadrature and simulation side by side
    draws: int = 200_000
    seed: int = 0
