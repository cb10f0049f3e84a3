"""From SymPy's expressions to terms."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction

import sympy
from sympy import Basic, S, Symbol
from sympy.core.function import AppliedUndef

from symprob.numeric import terms
from symprob.numeric.functions import FUNCTIONS
from symprob.numeric.terms import (
    HALF,
    MINUS_ONE,
    NAN,
    ONE,
    ZERO,
    Term,
    add,
    cases,
    compare,
    div,
    mul,
    neg,
    negation,
    number,
    power,
    sub,
    term,
)
from symprob.results.errors import NoMethodError

Bindings = Mapping[Symbol, Term]

_CONSTANTS = {
    S.true: ONE,
    S.false: ZERO,
    S.Infinity: terms.INFINITY,
    S.NegativeInfinity: terms.MINUS_INFINITY,
    S.NaN: NAN,
    S.ComplexInfinity: NAN,
    S.Pi: terms.PI,
    S.ImaginaryUnit: terms.IMAGINARY,
    S.Exp1: terms.constant("e"),
    S.EulerGamma: terms.constant("euler"),
    S.Catalan: terms.constant("catalan"),
    S.GoldenRatio: terms.constant("phi"),
}


def _inverse(t: Term) -> Term:
    return power(t, MINUS_ONE)


def _step(x: Term, below: Term, at: Term) -> Term:
    return cases(compare("positive", x), ONE, cases(compare("zero", x), at, below))


def _equal(a: Term, b: Term) -> Term:
    return ONE if a is b else compare("zero", sub(a, b))


_SPELT_OUT: dict[str, Callable[..., Term]] = {
    "Add": add,
    "Mul": mul,
    "Pow": power,
    "StrictGreaterThan": lambda a, b: compare("positive", sub(a, b)),
    "StrictLessThan": lambda a, b: compare("positive", sub(b, a)),
    "GreaterThan": lambda a, b: compare("nonnegative", sub(a, b)),
    "LessThan": lambda a, b: compare("nonnegative", sub(b, a)),
    "Equality": _equal,
    "Unequality": lambda a, b: negation(_equal(a, b)),
    "And": mul,
    "Or": lambda *parts: negation(mul(*map(negation, parts))),
    "Not": negation,
    "ITE": cases,
    "Indicator": lambda condition: condition,
    "UnevaluatedExpr": lambda x: x,
    "Abs": lambda x: term("abs", x),
    "Max": lambda *parts: terms.largest(parts),
    "Min": lambda *parts: terms.smallest(parts),
    "sign": lambda x: _step(x, MINUS_ONE, ZERO),
    "Heaviside": lambda x, at=HALF: _step(x, ZERO, at),
    "KroneckerDelta": _equal,
    "floor": terms.floor,
    "ceiling": terms.ceiling,
    "frac": lambda x: term("mod", x, ONE),
    "Mod": lambda a, b: term("mod", a, b),
    "log": lambda x, base=None: div(term("log", x), term("log", base)) if base else term("log", x),
    "tan": lambda x: div(term("sin", x), term("cos", x)),
    "cot": lambda x: div(term("cos", x), term("sin", x)),
    "sec": lambda x: _inverse(term("cos", x)),
    "csc": lambda x: _inverse(term("sin", x)),
    "sinc": lambda x: cases(compare("zero", x), ONE, div(term("sin", x), x)),
    "coth": lambda x: _inverse(term("tanh", x)),
    "sech": lambda x: _inverse(term("cosh", x)),
    "csch": lambda x: _inverse(term("sinh", x)),
    "asec": lambda x: term("acos", _inverse(x)),
    "acsc": lambda x: term("asin", _inverse(x)),
    "acoth": lambda x: term("atanh", _inverse(x)),
    "asech": lambda x: term("acosh", _inverse(x)),
    "acsch": lambda x: term("asinh", _inverse(x)),
    "factorial": lambda n: term("gamma", add(n, ONE)),
    "beta": lambda a, b=None: term("beta", a, b or a),
    "digamma": lambda x: term("polygamma", ZERO, x),
    "trigamma": lambda x: term("polygamma", ONE, x),
    "expint": lambda n, x: term("E1", x) if n is ONE else term("expint", n, x),
    "exp": lambda x: _exponential(x),
}


def _exponential(x: Term) -> Term:
    """exp(I*y) is spelt with a cosine and a sine, which stay bounded however large y is."""
    parts = list(terms.factors(x))
    if terms.IMAGINARY not in parts or not any(map(terms.is_variable, x.free)):
        return term("exp", x)
    parts.remove(terms.IMAGINARY)
    angle = mul(*parts)
    return add(term("cos", angle), mul(terms.IMAGINARY, term("sin", angle)))


class Translator:
    """Translates formulas. `bound` gives the terms that stand for some of the symbols."""

    def __call__(self, e: Basic, bound: Bindings) -> Term:
        if e.is_Symbol:
            return bound.get(e) or terms.symbol(e)
        if e.is_Rational or e.is_Float:
            ratio = e if e.is_Rational else sympy.Rational(e)
            return number(Fraction(ratio.p, ratio.q))
        if not e.args and e in _CONSTANTS:
            return _CONSTANTS[e]
        name = "" if isinstance(e, AppliedUndef) else type(e).__name__
        if name in _SPELT_OUT:
            return _SPELT_OUT[name](*[self(arg, bound) for arg in e.args])
        if name == "hyper":
            parts = [self(arg, bound) for arg in (*e.ap, *e.bq, e.argument)]
            return term(name, number(len(e.ap)), *parts)
        if name in FUNCTIONS:
            return term(name, *[self(arg, bound) for arg in e.args])
        if name == "Piecewise":
            result = NAN
            for value, condition in reversed(e.args):
                result = cases(self(condition, bound), self(value, bound), result)
            return result
        if name in ("Sum", "Product", "Integral"):
            return self._iterated(name.lower(), e.function, e.limits, bound)
        return self.other(e, bound)

    def _iterated(self, op: str, body: Basic, limits: tuple[Basic, ...], bound: Bindings) -> Term:
        if not limits:
            return self(body, bound)
        if len(limits[-1]) != 3:
            raise NoMethodError("an indefinite integral has no numeric value")
        name, lo, hi = limits[-1]
        x = terms.variable(discrete=op != "integral")
        inside = self._iterated(op, body, limits[:-1], {**bound, name: x})
        lo, hi = self(lo, bound), self(hi, bound)
        forwards = term(op, inside, lo, hi, data=x)
        if op != "integral" or lo is terms.MINUS_INFINITY or hi is terms.INFINITY:
            return forwards
        return add(forwards, neg(term(op, inside, hi, lo, data=x)))

    def other(self, e: Basic, bound: Bindings) -> Term:
        raise NoMethodError(f"{type(e).__name__} cannot be evaluated numerically")


def translate(e: Basic) -> Term:
    return Translator()(e, {})
