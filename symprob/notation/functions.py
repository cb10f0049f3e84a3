"""The functions of the notation, by name."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import sympy
from sympy import Expr, S

from symprob.algebra.functions import Indicator, Phi, PhiInverse, standard_normal_density
from symprob.families import find_family
from symprob.notation import conditions, sizes
from symprob.notation.tree import Node
from symprob.results.errors import InputError

if TYPE_CHECKING:
    from symprob.notation.lowering import Handler, Lowering

_LARGEST_EXPANDED_ORDER = 20
_LARGEST_ORDER = 10_000


class _Function(NamedTuple):
    build: Callable[..., Expr]
    fewest: int = 1
    most: int = 1


def _when_constant(function: Callable[..., Expr]) -> Callable[..., Expr]:
    """SymPy is slow to find that it cannot evaluate these at symbols."""
    return lambda *args: function(*args, evaluate=all(map(sizes.is_constant, args)))


def _like_factorial(function: Callable[[Expr], Expr], step: int = 1) -> _Function:
    def build(argument: Expr) -> Expr:
        sizes.limit_factorial(argument, step)
        return function(argument)

    return _Function(build)


def _like_exponential(function: Callable[[Expr], Expr]) -> _Function:
    def build(argument: Expr) -> Expr:
        sizes.limit_argument(function.__name__, argument, 2 * sizes.MOST_DIGITS)
        return function(argument)

    return _Function(build)


def _special(
    function: Callable[..., Expr], fewest: int, most: int, largest: int = _LARGEST_ORDER
) -> _Function:
    """A function of an order, its first argument. SymPy would write a large one out in full."""

    def build(*args: Expr) -> Expr:
        sizes.limit_argument(function.__name__, args[0], largest)
        small = all(abs(a) <= _LARGEST_EXPANDED_ORDER for a in args if a.is_Rational)
        return function(*args, evaluate=small)

    return _Function(build, fewest, most)


def _binomial(n: Expr, k: Expr) -> Expr:
    sizes.limit_binomial(n, k)
    return sympy.binomial(n, k)


def _beta(a: Expr, b: Expr) -> Expr:
    sizes.limit_factorial(a + b)
    return sympy.beta(a, b)


def _root(x: Expr, degree: Expr) -> Expr:
    exponent = sizes.power(degree, S.NegativeOne)
    if x.is_Number and x.is_negative and degree.is_odd:
        return -sizes.power(-x, exponent)
    return sizes.power(x, exponent)


def _log(x: Expr, base: Expr = S.Exp1) -> Expr:
    if base is S.Exp1:
        return S.NegativeInfinity if x is S.Zero else sympy.log(x)
    return sympy.log(x, base)


def _phi(z: Expr) -> Expr:
    sizes.limit_argument("phi", z, 10**9)
    return standard_normal_density(z)


_polygamma = _special(sympy.polygamma, 2, 2, largest=1_000)
_CIRCULAR = ("sin", "cos", "tan", "cot", "sec", "csc")
_HYPERBOLIC = ("sinh", "cosh", "tanh", "coth", "sech", "csch")
_PLAIN = (*_CIRCULAR, "tanh", "coth", "erf", "erfc", "erfinv", "erfcinv", "re", "im")
_FUNCTIONS = {
    **{name: _Function(getattr(sympy, name)) for name in _PLAIN},
    **{
        f"{prefix}{name}": _Function(getattr(sympy, f"a{name}"))
        for name in (*_CIRCULAR, *_HYPERBOLIC)
        for prefix in (("a", "arc", "ar") if name in _HYPERBOLIC else ("a", "arc"))
    },
    **{
        name: _like_exponential(getattr(sympy, name))
        for name in ("sinh", "cosh", "sech", "csch", "Ei", "erfi")
    },
    "exp": _Function(sizes.exponential),
    "log": _Function(_log, 1, 2),
    "log2": _Function(partial(_log, base=S(2))),
    "log10": _Function(partial(_log, base=S(10))),
    "logit": _Function(lambda p: sympy.log(p / (1 - p))),
    "expit": _Function(lambda x: 1 / (1 + sizes.exponential(-x))),
    "sqrt": _Function(lambda x: sizes.power(x, S.Half)),
    "cbrt": _Function(lambda x: _root(x, S(3))),
    "root": _Function(_root, 2, 2),
    "abs": _Function(_when_constant(sympy.Abs)),
    "sign": _Function(_when_constant(sympy.sign)),
    "floor": _Function(_when_constant(sympy.floor)),
    "ceil": _Function(_when_constant(sympy.ceiling)),
    "mod": _Function(_when_constant(sympy.Mod), 2, 2),
    "min": _Function(_when_constant(sympy.Min), 2, sizes.MOST_NODES),
    "max": _Function(_when_constant(sympy.Max), 2, sizes.MOST_NODES),
    "atan2": _Function(_when_constant(sympy.atan2), 2, 2),
    "factorial": _like_factorial(sympy.factorial),
    "factorial2": _like_factorial(sympy.factorial2, step=2),
    "Gamma": _like_factorial(sympy.gamma),
    "loggamma": _like_factorial(sympy.loggamma),
    "binomial": _Function(_binomial, 2, 2),
    "B": _Function(_beta, 2, 2),
    "betainc": _Function(lambda a, b, x: sympy.betainc_regularized(a, b, 0, x), 3, 3),
    "digamma": _Function(partial(_polygamma.build, S.Zero)),
    "trigamma": _Function(partial(_polygamma.build, S.One)),
    "polygamma": _polygamma,
    "harmonic": _special(sympy.harmonic, 1, 2, largest=sizes.MOST_DIGITS),
    "zeta": _special(sympy.zeta, 1, 2),
    "polylog": _special(sympy.polylog, 2, 2),
    "lerchphi": _Function(sympy.lerchphi, 3, 3),
    "lowergamma": _special(sympy.lowergamma, 2, 2),
    "uppergamma": _special(sympy.uppergamma, 2, 2),
    "expint": _special(sympy.expint, 2, 2),
    "E1": _Function(partial(sympy.expint, 1)),
    "besseli": _special(sympy.besseli, 2, 2),
    "besselj": _special(sympy.besselj, 2, 2),
    "besselk": _special(sympy.besselk, 2, 2),
    "bessely": _special(sympy.bessely, 2, 2),
    "LambertW": _Function(sympy.LambertW, 1, 2),
    "Phi": _Function(Phi),
    "Phi_inv": _Function(PhiInverse),
    "phi": _Function(_phi),
}
_SYNONYMS = {
    "log": "ln",
    "abs": "Abs",
    "sign": "sgn",
    "ceil": "ceiling",
    "min": "Min",
    "max": "Max",
    "binomial": "C binom comb nCr",
    "B": "Beta",
    "loggamma": "lgamma",
    "Phi_inv": "probit",
    "expit": "sigmoid",
    "re": "Re",
    "im": "Im",
}
_FUNCTIONS |= {other: _FUNCTIONS[name] for name in _SYNONYMS for other in _SYNONYMS[name].split()}


def require_arguments(node: Node, fewest: int, most: int = 0) -> None:
    count, most = len(node.args), most or fewest
    if not fewest <= count <= most:
        wanted = str(fewest) if fewest == most else f"{fewest} to {most}"
        noun = "argument" if most == 1 else "arguments"
        raise InputError(f"{node.text} takes {wanted} {noun}, not {count}", node.span)


def unknown(node: Node, suggestion: str) -> InputError:
    name = node.text
    meant = {"psi": "digamma", "beta": "B", "H": "entropy", "V": "Var"}
    if name in meant:
        suggestion = f"did you mean `{meant[name]}`?"
    elif len(name) == 1:
        suggestion = f"define it with {name}(x) := ..., or write {name}*(...) for a product"
    elif find_family(name) and name.lower() not in ("gamma", "binomial", "exp"):
        suggestion = f"a law follows `~`, as in X ~ {name}(...)"
    return InputError(f"unknown function `{name}`", node.span, suggestion)


def _apply(lowering: Lowering, node: Node) -> Expr:
    function = _FUNCTIONS[node.text]
    require_arguments(node, function.fewest, function.most)
    result = function.build(*map(lowering.value, node.args))
    if result is S.ComplexInfinity or isinstance(result, sympy.AccumBounds):
        raise InputError(f"{node.text} has no value there")
    return result


def _indicator(lowering: Lowering, node: Node) -> Expr:
    return Indicator(conditions.conjunction(lowering, node))


def _cases(lowering: Lowering, node: Node) -> Expr:
    branches = []
    for row in node.args or (node,):
        if row.kind != "pair":
            raise InputError("write each case as value: condition", row.span)
        value, condition = row.args
        holds = S.true if condition.kind == "otherwise" else lowering.condition(condition)
        branches.append((lowering.value(value), holds))
    return sympy.Piecewise(*branches, evaluate=False)


def _hyper(lowering: Lowering, node: Node) -> Expr:
    require_arguments(node, 3)
    if any(row.kind != "list" for row in node.args[:2]):
        raise InputError("write hyper([a, b], [c], z)")
    upper, lower = ([lowering.value(entry) for entry in row.args] for row in node.args[:2])
    return sympy.hyper(upper, lower, lowering.value(node.args[2]))


CALLS: dict[str, Handler] = {
    **dict.fromkeys(_FUNCTIONS, _apply),
    **dict.fromkeys(("indicator", "Indicator", "ind"), _indicator),
    "cases": _cases,
    "hyper": _hyper,
}
