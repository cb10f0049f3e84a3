"""Finite Markov chains: powers of the transition matrix, and the stationary law."""

from __future__ import annotations

from dataclasses import replace

from sympy import (
    Add,
    Basic,
    Dummy,
    Eq,
    Expr,
    Matrix,
    Mul,
    S,
    Tuple,
    acos,
    binomial,
    cos,
    eye,
    sin,
    sqrt,
)

from symprob.algebra.functions import Indicator
from symprob.algebra.polynomials import coefficients, partial_fractions
from symprob.algebra.rational import expand, factorise
from symprob.algebra.relations import eq
from symprob.algebra.rewriting import substitute
from symprob.algebra.switches import without_switches
from symprob.algebra.tidy import simplified
from symprob.algebra.work import Work
from symprob.model.laws import Chain, Law, Piece
from symprob.model.model import Model
from symprob.model.processes import Member
from symprob.results.errors import NoMethodError
from symprob.symbolic.averages import Excluded
from symprob.symbolic.samples import sorted_distinct

_LONGEST_MULTIPLIED = 8  # steps, for a matrix with symbols in it


def without_chains(question: Tuple, model: Model, work: Work) -> tuple[Tuple, Model]:
    """A variable for each time that is mentioned, whose law depends on the one before."""
    laws = list(model.laws)
    states: dict[Basic, Basic] = {}
    for law in model.ancestry([question]):
        if not isinstance(law.process, Chain):
            continue
        (x,) = law.variables
        members = [member for member in question.atoms(Member) if member.args[0] == x]
        if any(member.args[1].free_symbols - question.free_symbols for member in members):
            raise NoMethodError("only the mean of a sum along a chain has a formula")
        size, earlier, before = len(law.process.rows), None, S.Zero
        start = [
            Add(*(p.weight for p in law.pieces if p.fixed[0][1] == i + 1)) for i in range(size)
        ]
        for times in sorted_distinct([member.args[1] for member in members], work):
            steps, state = matrix_power(law.process, expand(times[0] - before), work), Dummy(x.name)
            came = (
                start if earlier is None else [Indicator(eq(earlier, i + 1)) for i in range(size)]
            )
            weights = [Add(*(came[i] * steps[i, j] for i in range(size))) for j in range(size)]
            pieces = (Piece(fixed=((state, S(j + 1)),), weight=w) for j, w in enumerate(weights))
            laws.append(Law((state,), tuple(pieces)))
            states |= {Member(x, time): state for time in times}
            earlier, before = state, times[0]
    return substitute(question, states), replace(model, laws=tuple(laws))


def _resolvent(chain: Chain) -> tuple[list[Matrix], list[Expr]]:
    """The coefficients of adj(xI - P) and of det(xI - P), by Faddeev and LeVerrier."""
    p, size = Matrix(chain.rows), len(chain.rows)
    adjugate, determinant = [eye(size)], [S.One]
    for k in range(1, size + 1):
        product = (p * adjugate[-1]).applyfunc(expand)
        determinant.append(expand(-product.trace() / k))
        adjugate.append(product + determinant[-1] * eye(size))
    return adjugate[-2::-1], determinant[::-1]


def matrix_power(chain: Chain, n: Expr, work: Work) -> Matrix:
    """P^n is the coefficient of x^(-n-1) in (xI - P)^-1, read off its partial fractions."""
    p = Matrix(chain.rows)
    if n.is_Integer and (n <= _LONGEST_MULTIPLIED or not chain.symbols):
        return p.pow(n, method="multiply").applyfunc(expand)
    (adjugate, determinant), x = _resolvent(chain), Dummy()
    characteristic = factorise(Add(*(c * x**k for k, c in enumerate(determinant))))
    bottoms = []
    for base, count in (f.as_base_exp() for f in Mul.make_args(characteristic) if f.has(x)):
        powers = coefficients(base, x, most=2 if count == 1 else 1)
        if powers is None:
            raise NoMethodError("the transition matrix has eigenvalues with no simple formula")
        bottoms.append(([factorise(c / powers[-1]) for c in powers], count.p))
    work.step(
        "factor the characteristic polynomial, for the powers of the matrix", None, characteristic
    )

    def entry(i: int, j: int) -> Expr:
        fractions = partial_fractions([m[i, j] for m in adjugate], bottoms)[1]
        return Add(*(_sequence(top, bottoms[k][0], order, n, work) for top, k, order in fractions))

    return Matrix(*p.shape, entry)


def _sequence(top: list[Expr], bottom: list[Expr], order: int, n: Expr, work: Work) -> Expr:
    if len(bottom) == 2:
        if bottom[0] == 0:
            return top[0] * Indicator(eq(n, order - 1))
        return top[0] * binomial(n, order - 1) * (-bottom[0]) ** (n - order + 1)
    (a, b), centre = top, -bottom[1] / 2
    spread = factorise(centre**2 - bottom[0])
    if work.domain.is_negative(spread):  # a conjugate pair, r e^(± i angle)
        r = sqrt(bottom[0])
        angle = n * acos(centre / r)
        return r**n * (b * cos(angle) + (a + b * centre) / sqrt(-spread) * sin(angle))
    roots = (centre + sqrt(spread), centre - sqrt(spread))
    return Add(*((a + b * root) / (2 * (root - centre)) * root**n for root in roots))


def stationary(chain: Chain, state: Expr, work: Work) -> Expr:
    """The stationary law is in proportion to the diagonal of adj(I - P)."""
    adjugate = sum(_resolvent(chain)[0][1:], _resolvent(chain)[0][0])
    weights = [simplified(adjugate[j, j], work.domain) for j in range(len(chain.rows))]
    total = simplified(Add(*weights), work.domain)
    if work.sign(total) == 0:
        raise Excluded("the stationary law is not unique")
    work.step("solve pi P = pi, by the minors of I - P", None, Tuple(*weights))
    chosen = Add(*(Indicator(Eq(state, j + 1)) * weight for j, weight in enumerate(weights)))
    return without_switches(chosen, work) / total
