"""What the statements so far have set up."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from sympy import Basic

from symprob.model.model import Model
from symprob.model.quantities import Quantity
from symprob.notation.tree import Node


@dataclass(frozen=True)
class Meaning:
    """What a name stands for, and the size and depth that it adds wherever it is written out."""

    value: Basic
    size: int = 1
    depth: int = 0
    mentions: tuple[Quantity, ...] = ()


@dataclass(frozen=True)
class DefinedFunction:
    """Its body is lowered afresh at each call, so that the limits on size apply to the result."""

    parameters: tuple[str, ...]
    body: Node
    scope: Scope
    example: Basic  # its value at dummy arguments


@dataclass(frozen=True)
class Scope:
    model: Model = field(default_factory=Model)
    values: Mapping[str, Meaning] = field(default_factory=dict)
    functions: Mapping[str, DefinedFunction] = field(default_factory=dict)
    symbols: frozenset[str] = frozenset()  # the variables and parameters, by name

    def has(self, name: str) -> bool:
        return name in self.symbols or name in self.values
