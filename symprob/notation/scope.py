"""What the statements so far have set up."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from sympy import Basic, Dummy, Tuple

from symprob.model.events import Events
from symprob.model.laws import Requirement
from symprob.model.model import Model
from symprob.model.quantities import Quantity
from symprob.notation.members import narrowed
from symprob.notation.tree import Node


@dataclass(frozen=True)
class Meaning:
    """What a name stands for, and the size and depth that it adds wherever it is written out."""

    value: Basic
    size: int = 1
    depth: int = 0
    mentions: tuple[Quantity, ...] = ()
    implied: tuple[Requirement, ...] = ()


@dataclass(frozen=True)
class DefinedFunction:
    """Its body is lowered afresh at each call, so that the limits on size apply to the result."""

    parameters: tuple[str, ...]
    body: Node
    scope: Scope
    example: Basic  # its value at dummy arguments


@dataclass(frozen=True)
class Scope:
    """Here `model` only marks the events as random. `model_for` gives them their joint law."""

    model: Model = field(default_factory=Model)
    values: Mapping[str, Meaning] = field(default_factory=dict)
    functions: Mapping[str, DefinedFunction] = field(default_factory=dict)
    symbols: frozenset[str] = frozenset()  # variables and parameters; `X_` if X takes subscripts
    events: Events = field(default_factory=Events)

    def has(self, name: str) -> bool:
        return name in self.symbols or name in self.values or self.is_part(name)

    def is_part(self, name: str) -> bool:
        """X_1 and X_i are parts of a sample or vector X. X_new is a name of its own."""
        stem, _, subscript = name.rpartition("_")
        indexed = subscript.isdigit() or len(subscript) == 1 or subscript in self.symbols
        return indexed and self.takes_subscripts(stem)

    def takes_subscripts(self, name: str) -> bool:
        return f"{name}_" in self.symbols

    def using(self, symbols: Iterable[Basic]) -> Scope:
        names = {symbol.name for symbol in symbols if not isinstance(symbol, Dummy)}
        return replace(self, symbols=self.symbols | names)

    def with_subscripts(self, names: Iterable[str]) -> Scope:
        return replace(self, symbols=self.symbols | {f"{name}_" for name in names})

    def defining(self, name: str, meaning: Meaning) -> Scope:
        scope = replace(self, values={**self.values, name: meaning})
        return scope.with_subscripts([name]) if isinstance(meaning.value, Tuple) else scope

    def model_for(self, expressions: Iterable[Basic], implied: Iterable[Requirement]) -> Model:
        """The model of a claim or question about these, with what its wording implies."""
        model = narrowed(self.model, implied)
        if not self.events.variables:
            return model
        return self.events.model_for(
            (law.variables[0] for law in model.ancestry(expressions)), model
        )
