"""Samples and Markov chains, and the statistics of a sample."""

from __future__ import annotations

from typing import Any

from sympy import Eq, Expr, S, Symbol, Tuple
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symprob.model import processes
from symprob.model.laws import Law
from symprob.objects.joint import Component, as_square, as_vector
from symprob.objects.variables import Lower, RandomVariable, Recipe, as_expression, as_parameter
from symprob.results.errors import InputError

__all__ = [
    "MarkovChain",
    "distinct",
    "iid",
    "maximum",
    "mean",
    "minimum",
    "order",
    "product",
    "svar",
    "total",
]


class Process(RandomVariable):
    """A sample, whose members are X[1], X[2], ..., or a chain, whose states are X[0], X[1], ..."""

    __iter__ = None  # or Python would count through the subscripts for ever

    def __getitem__(self, index: Any) -> Expr:
        return processes.Member(self, as_parameter(index, "a subscript"))


class Sampled(Recipe):
    """args: the recipe of one member, and the size."""

    def declared(self, x: Symbol, lower: Lower) -> Law:
        each, size = self.args
        return processes.sample(each.law(x, lower), lower(size))

    def _sympystr(self, printer: Any) -> str:
        return "iid({}, {})".format(*map(printer._print, self.args))


class Chained(Recipe):
    """args: the rows, and the start, which is empty if it is unknown."""

    def _sympystr(self, printer: Any) -> str:
        return f"MarkovChain({printer._print(self.args[0])})"


class Statistic(Expr):
    """args: its name in the notation, an expression in whole samples, and a rank."""

    is_commutative = True
    is_number = False

    def _sympystr(self, printer: Any) -> str:
        shown = self.args[1:] if self.args[0].name == "order" else self.args[1:2]
        return f"{self.args[0]}({', '.join(map(printer._print, shown))})"


def iid(variable: RandomVariable, size: Any, *, name: str | None = None) -> Process:
    """A sample with the law of this variable. The size may be a symbol or a random variable.

    >>> from sympy.abc import m, n
    >>> from symprob import Cov, Poisson, Var, derive
    >>> X = iid(Poisson(m), n, name="X")
    >>> derive(Var(mean(X))).value
    m/n
    >>> derive(Cov(X[1], total(X))).value
    m
    """
    if type(variable) is not RandomVariable or isinstance(variable.recipe, Component):
        raise InputError("iid takes a variable that was made on its own, such as Poisson(m)")
    return Process.new(Sampled(variable.recipe, as_parameter(size, "a sample's size")), name)


def MarkovChain(matrix: Any, start: Any = None, *, name: str | None = None) -> Process:
    """A chain on the states 1..K. `start` holds the probabilities at time 0, if they are known.

    >>> from symprob import P, derive, stationary
    >>> X = MarkovChain([[0.5, 0.5], [0.25, 0.75]], start=[1, 0], name="X")
    >>> derive(P(Eq(X[2], 1))).value
    3/8
    >>> derive(stationary(X, 1)).value
    1/3
    """
    rows = as_square(matrix, "the transition matrix")
    first = Tuple() if start is None else as_vector(start, "the start")
    if start is not None and len(first) != len(rows):
        raise InputError(f"a chain on {len(rows)} states needs {len(rows)} entries in `start`")
    return Process.new(Chained(rows, first), name)


def _statistic(name: str, sample: Any, rank: Any = S.One) -> Expr:
    body = as_expression(sample, f"the argument of {name}")
    if not body.has(Process):
        raise InputError(f"{name} needs a sample", help="make one with iid(variable, size)")
    return Statistic(Str(name), body, as_parameter(rank, "a rank"))


def total(sample: Any) -> Expr:
    """The sum over a sample, or over an expression in it such as X**2."""
    return _statistic("sum", sample)


def product(sample: Any) -> Expr:
    """The product over a sample, or over an expression in it."""
    return _statistic("product", sample)


def mean(sample: Any) -> Expr:
    """The average over a sample, which is random. An expectation is `E`."""
    return _statistic("mean", sample)


def svar(sample: Any) -> Expr:
    """The sample variance, which divides by n - 1."""
    return _statistic("svar", sample)


def minimum(sample: Any) -> Expr:
    """The least member."""
    return _statistic("min", sample)


def maximum(sample: Any) -> Expr:
    """The greatest member.

    >>> from symprob import E, Uniform, derive
    >>> derive(E(maximum(iid(Uniform(0, 1), 5)))).value
    5/6
    """
    return _statistic("max", sample)


def order(sample: Any, k: Any) -> Expr:
    """The k-th smallest member."""
    return _statistic("order", sample, k)


def distinct(sample: Any) -> Boolean:
    """The event that no two members are equal."""
    return Eq(_statistic("distinct", sample), 1, evaluate=False)
