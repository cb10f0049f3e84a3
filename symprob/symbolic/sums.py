"""The law of a sum of independent terms: multiply their transforms, and recognise the product."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

from sympy import Add, Dummy, Expr, I, Integer, Mul, S, Symbol, exp, log

from symprob.algebra.functions import derivative
from symprob.algebra.polynomials import by_shape, coefficients, power_of_polynomial
from symprob.algebra.rational import expand
from symprob.algebra.relations import gt
from symprob.algebra.rewriting import Opener, substitute
from symprob.algebra.switches import without_switches
from symprob.algebra.tidy import NOT_FINITE, simplified
from symprob.algebra.work import Divergent, Split, Work
from symprob.families import all_families
from symprob.families.base import Family
from symprob.model.laws import Law, Piece, named
from symprob.model.model import Model
from symprob.results.errors import NoMethodError
from symprob.symbolic.averages import Averages

Terms = Sequence[tuple[Expr, Expr | int]]  # each with its number of independent copies

_MOST_VALUES = 4000


def law_of_sum(terms: Terms, model: Model, work: Work) -> tuple[Expr, Law]:
    """The sum as an expression in one new variable, and that variable's law."""
    total = Dummy("S")
    for imaginary in (False, True):
        with suppress(NoMethodError, Divergent):
            t, transform = _log_transform(terms, imaginary, model, work)
            shift, scale, family = _recognised(transform, t, imaginary, work)
            name = "characteristic" if imaginary else "moment generating"
            work.step(
                f"the {name} functions multiply, to that of a {type(family).__name__} law",
                None,
                exp(transform),
            )
            return shift + scale * total, named(total, family)
        if (masses := _convolution(terms, model, work)) is not None:
            work.step("multiply the generating polynomials")
            pieces = [Piece(fixed=((total, value),), weight=p) for value, p in masses if p != 0]
            return total, Law((total,), tuple(pieces))
    raise NoMethodError("the law of the sum has no known form")


def _alike(terms: Terms, model: Model) -> Iterator[tuple[Expr, Expr]]:
    """The terms, with those that are one function of equally distributed variables counted once."""
    counts: dict[object, list[Expr]] = defaultdict(list)
    first: dict[object, Expr] = {}
    marker = Dummy()
    for term, count in terms:
        key: object = term
        if len(laws := model.ancestry([term])) == 1 and len(laws[0].variables) == 1:
            (x,), pieces = laws[0].variables, laws[0].pieces
            parts = [
                (p.density, p.weight, *p.region, *(v for _, v in p.fixed), S(len(p.discrete)))
                for p in pieces
            ]
            key = tuple(substitute(e, {x: marker}) for part in ((term,), *parts) for e in part)
        first.setdefault(key, term)
        counts[key].append(S(count))
    return ((first[key], Add(*counts[key])) for key in first)


def _log_transform(terms: Terms, imaginary: bool, model: Model, work: Work) -> tuple[Symbol, Expr]:
    """The logarithm of the mgf, or of the cf, for small positive t."""
    t = Dummy("t")
    parts, trusted = [], True
    for term, count in _alike(terms, model):
        inner = work.branch(gt(t, 0))
        inner.effort = 0
        try:
            value = Averages(model, inner).mean(exp((I if imaginary else 1) * t * term))
            value = simplified(without_switches(value, inner), inner.domain)
        except Split as split:
            if split.margin.has(t):
                raise NoMethodError("the transform has no one formula near 0") from None
            raise
        near_zero = (work.domain.holds(substitute(c, {t: S.Zero})) for c in inner.conditions)
        if value.has(*NOT_FINITE) or not all(near_zero):
            raise NoMethodError("the transform does not exist near 0")
        if imaginary:  # an exponential of anything is its own logarithm's
            parts.append(
                count
                * Add(*(f.args[0] if isinstance(f, exp) else log(f) for f in Mul.make_args(value)))
            )
        else:
            parts.append(count * Opener(inner.domain).logarithm(value))
        trusted &= inner.trusted
    work.trusted &= trusted
    return t, Add(*parts)


def _recognised(
    transform: Expr, t: Symbol, imaginary: bool, work: Work
) -> tuple[Expr, Expr, Family]:
    """(a, b, law), for a + b times a variable with that law."""

    def family(name: str, *parameters: Expr) -> Family:
        return all_families()[name](*(simplified(p, work.domain) for p in parameters))

    shapes = {shape: simplified(c, work.domain) for shape, c in by_shape(transform, t).items()}
    shapes = {shape: c for shape, c in shapes.items() if c != 0 and shape != 1}
    shift = shapes.pop(t, S.Zero)
    if imaginary and not shapes:
        loc, decay = expand(shift).coeff(I), expand(shift).xreplace({I: S.Zero})
        return S.Zero, S.One, family("Cauchy", loc, -decay)
    if imaginary or len(shapes) != 1:
        raise NoMethodError("the transform has no known form")
    ((shape, weight),) = shapes.items()
    if shape == t**2 and work.sign(weight) > 0:
        return S.Zero, S.One, family("Normal", shift, 2 * weight)
    if isinstance(shape, exp) and (step := coefficients(shape.args[0], t, most=1)):
        return shift, step[1], family("Poisson", weight)
    line = coefficients(shape.args[0], t, most=1)
    if line and isinstance(shape, log):
        rate = -line[0] / line[1]
        return shift, S(side := work.sign(rate)), family("Gamma", -weight, side * rate)
    if line and shape.is_Pow and shape.exp == S.Half and work.sign(line[1]) < 0:
        mean = derivative(weight * shape, t)
        mean, variance = (substitute(e, {t: S.Zero}) for e in (mean, derivative(mean, t)))
        return shift, S.One, family("InverseGaussian", mean, mean**3 / variance)
    inside = by_shape(shape.args[0], t) if isinstance(shape, log) else {}
    rates = {h: S.Zero if h == 1 else h.args[0] / t for h in inside if h == 1 or isinstance(h, exp)}
    if len(inside) != 2 or len(rates) != 2 or any(rate.has(t) for rate in rates.values()):
        raise NoMethodError("the transform has no known form")
    (low, a), (high, b) = ((rates[h], c) for h, c in inside.items())
    trials = work.sign(a * b) > 0
    if not (work.at_most(low, high) if trials else work.at_most(S.Zero, a)):
        (low, a), (high, b) = (high, b), (low, a)
    law = (
        family("Binomial", weight, b / (a + b))
        if trials
        else family("NegativeBinomial", -weight, 1 + b / a, S.Zero)
    )
    return shift + weight * low, high - low, law


def _convolution(terms: Terms, model: Model, work: Work) -> list[tuple[Expr, Expr]] | None:
    """The values and masses of a sum of terms that each take a few whole values."""
    least, factors = 0, []
    for term, count in _alike(terms, model):
        masses = _masses(term, model, work)
        if masses is None or not count.is_Integer:
            return None
        low = min(masses)
        factors.append(([masses.get(k, S.Zero) for k in range(low, max(masses) + 1)], count.p))
        least += low * count.p
    if sum((len(p) - 1) * count for p, count in factors) > _MOST_VALUES:
        return None
    return [(Integer(least + k), p) for k, p in enumerate(power_of_polynomial(factors))]


def _masses(term: Expr, model: Model, work: Work) -> dict[int, Expr] | None:
    laws = model.ancestry([term])
    if len(laws) != 1 or any(piece.continuous for piece in laws[0].pieces):
        return None
    masses: dict[int, Expr] = {}
    for piece in laws[0].pieces:
        bounds = [Work(work.domain.given(*piece.region)).domain.bounds(k) for k in piece.discrete]
        ends = [[[b for b, _ in side if b.is_Rational] for side in pair] for pair in bounds]
        if not all(
            lower and upper and min(upper) - max(lower) < _MOST_VALUES for lower, upper in ends
        ):
            return None
        for values in product(
            *(range(int(max(lower)) - 1, int(min(upper)) + 1) for lower, upper in ends)
        ):
            at = dict(zip(piece.discrete, map(Integer, values), strict=True))
            if all(work.decide(substitute(c, at)) for c in piece.region):
                value = without_switches(substitute(substitute(term, dict(piece.fixed)), at), work)
                if not value.is_Integer:
                    return None
                mass = Averages(model, work).weight(piece) * substitute(piece.density, at)
                masses[value.p] = masses.get(value.p, S.Zero) + without_switches(mass, work)
    return masses if masses and max(masses) - min(masses) < _MOST_VALUES else None
