"""What `derive` and `check` return."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from symprob.render.answers import headline
from symprob.render.excerpts import harmless, lines_of
from symprob.render.records import Record, derivation_record, finding_record
from symprob.render.terminal import Terminal, summary
from symprob.results import findings
from symprob.results.derivation import (
    Comparison,
    CrossCheck,
    Derivation,
    Estimate,
    NamedLaw,
    Outcome,
    Step,
)
from symprob.results.errors import InputError

if TYPE_CHECKING:
    from sympy import Basic, Expr, Symbol
    from sympy.logic.boolalg import Boolean


class Result:
    """The answer to one question, in the caller's symbols. `print` shows it with its steps."""

    def __init__(self, derivation: Derivation, callers: Mapping[Symbol, Basic] | None = None):
        self._derivation, self._callers = derivation, callers or {}

    @cached_property
    def value(self) -> Expr | None:
        """The formula, or a law's density. It may be `oo`, `nan` (undefined) or None."""
        value = self._derivation.value
        return value if value is None or not self._callers else value.xreplace(self._callers)

    @cached_property
    def conditions(self) -> Boolean:
        """Where the value holds, beyond the model's own domain."""
        from sympy import And

        return And(*self._restored("conditions"))

    @cached_property
    def assumptions(self) -> tuple[Boolean, ...]:
        """The model's own domain, with the values that `at` fixed."""
        return self._restored("assumptions")

    @property
    def outcome(self) -> Outcome:
        return self._derivation.outcome

    @property
    def reason(self) -> str:
        """Why there is no value."""
        return self._derivation.reason

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return self._restored("steps")

    @cached_property
    def cross_check(self) -> CrossCheck | None:
        """How the formula was held against the numeric route."""
        return self._restored("cross_check")

    @cached_property
    def integral(self) -> Expr | None:
        """The defining integral or sum, where no closed form was found."""
        return self._restored("integral")

    @property
    def estimate(self) -> Estimate | None:
        """The numeric value of `integral`, where the parameters are numbers."""
        return self._derivation.estimate

    @cached_property
    def law(self) -> NamedLaw | None:
        """For a question about a law: its family and parameters, where it has a name."""
        return self._restored("law")

    @cached_property
    def argument(self) -> Basic | None:
        """For a question about a law: the symbol that its density is written in."""
        return self._restored("argument")

    @cached_property
    def simulation(self) -> tuple[Comparison, ...]:
        """Formula, quadrature and simulation side by side, after `simulate=True`."""
        return self._restored("simulation")

    def evaluate(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Any:
        """The value at these numbers, by name or by symbol: a float, a complex or an array.

        Names that are not needed are ignored. At a removable singularity it is the limit.

        >>> from symprob import derive
        >>> result = derive("mgf(X, t)", given="X ~ Gamma(a, b)")
        >>> result.evaluate({"a": 2, "b": 3, "t": 1})
        2.25
        >>> result.evaluate(a=1, b=4, t=[0, 2]).round(9).tolist()
        [1.0, 2.0]

        Where the formula does not hold there is no number:

        >>> result.evaluate(a=2, b=3, t=4)
        Traceback (most recent call last):
        symprob.results.errors.InputError: the formula holds only for t < b, and here b = 3, t = 4
        """
        from symprob.evaluation import evaluate

        if values is not None and not isinstance(values, Mapping):
            raise InputError('evaluate takes a dict of values by name, such as {"a": 2}')
        names = {theirs: ours.name for ours, theirs in self._callers.items()}
        pairs = {**(values or {}), **named}.items()
        return evaluate(self._derivation, {names.get(key, str(key)): v for key, v in pairs})

    def to_dict(self) -> Record:
        """What `symprob derive --json` prints."""
        return derivation_record(self._derivation)

    def __str__(self) -> str:
        return Terminal().answer(self.to_dict())

    def __repr__(self) -> str:
        return f"<Result: {harmless(headline(self.to_dict()))}>"

    def _restored(self, field: str) -> Any:
        from symprob.objects.restoring import restored

        return restored(getattr(self._derivation, field), self._callers)


class Report(findings.Report):
    """The findings of one check, in reading order. `print` shows them as the command does."""

    def __str__(self) -> str:
        lines = lines_of(self.source)
        shown = (Terminal().finding(finding_record(f), "<sheet>", lines) for f in self.findings)
        return "\n".join([*filter(None, shown), summary(f.verdict for f in self.findings)])

    def __repr__(self) -> str:
        return f"<Report: {summary(finding.verdict for finding in self.findings)}>"
