"""Polynomials in one variable, as lists of coefficients."""

from __future__ import annotations

from functools import reduce
from itertools import zip_longest
from math import comb, prod

from flint import fmpq, fmpq_poly
from sympy import Add, Expr, Mul, Rational, S, Symbol

from symprob.algebra.rational import cancels, expand, factorise

HIGHEST_DEGREE = 200


def coefficients(e: Expr, x: Symbol, most: int = HIGHEST_DEGREE) -> list[Expr] | None:
    """The coefficients of 1, x, x^2, ..., unexpanded; None for another form or a higher degree."""
    if e == x:
        return [S.Zero, S.One] if most else None
    if not e.has(x):
        return [e]
    if e.is_Pow and e.exp.is_Integer and 0 < e.exp.p <= most:
        parts = [coefficients(e.base, x, most)] * e.exp.p
    elif e.is_Add or e.is_Mul:
        parts = [coefficients(arg, x, most) for arg in e.args]
    else:
        return None
    polynomials = [part for part in parts if part is not None]
    if len(polynomials) < len(parts):
        return None
    if e.is_Add:
        total = [Add(*column) for column in zip_longest(*polynomials, fillvalue=S.Zero)]
    elif sum(len(p) - 1 for p in polynomials) > most:
        return None
    else:
        total = polynomials[0]
        for polynomial in polynomials[1:]:
            total = multiply(total, polynomial)
    while len(total) > 1 and total[-1] == 0:
        total = total[:-1]
    return total


def multiply(p: list[Expr], q: list[Expr]) -> list[Expr]:
    columns: list[list[Expr]] = [[] for _ in range(len(p) + len(q) - 1)]
    for i, a in enumerate(p):
        for j, b in enumerate(q):
            if a is not S.Zero and b is not S.Zero:
                columns[i + j].append(a * b)
    return [Add(*column) for column in columns]


def power_of_polynomial(factors: list[tuple[list[Expr], int]]) -> list[Expr]:
    """The product of polynomials, each to its power."""
    if all(c.is_Rational for p, _ in factors for c in p):
        powers = (fmpq_poly([fmpq(c.p, c.q) for c in p]) ** count for p, count in factors)
        return [Rational(int(c.p), int(c.q)) for c in prod(powers, start=fmpq_poly([1])).coeffs()]
    total = [S.One]
    for p in (p for p, count in factors for _ in range(count)):
        total = [expand(c) for c in multiply(total, p)]
    return total


def shifted(p: list[Expr], origin: Expr, direction: Expr | int = 1) -> list[Expr]:
    """The coefficients in u of p(origin + direction*u)."""
    if origin == 0:
        return [c * direction**j for j, c in enumerate(p)]
    return [
        direction**j * Add(*(comb(i, j) * p[i] * origin ** (i - j) for i in range(j, len(p))))
        for j in range(len(p))
    ]


def divided(p: list[Expr], q: list[Expr]) -> tuple[list[Expr], list[Expr]]:
    """The quotient, and the remainder with as many coefficients as q's degree."""
    remainder, quotient = p + [S.Zero] * (len(q) - 1 - len(p)), []
    while len(remainder) >= len(q):
        quotient.append(factorise(remainder.pop() / q[-1]))
        for i, c in enumerate(q[-2::-1], start=1):
            remainder[-i] -= quotient[-1] * c
    return quotient[::-1], [factorise(c) for c in remainder]


def partial_fractions(
    top: list[Expr], bottoms: list[tuple[list[Expr], int]]
) -> tuple[list[Expr], list[tuple[list[Expr], int, int]]]:
    """Split top/(q_0^m_0 q_1^m_1 ...), for coprime linear or quadratic q.

    Returns the polynomial part, and (numerator, i, power) for each fraction over q_i^power.
    """
    fractions = []
    for i, (q, order) in enumerate(bottoms):
        rest = reduce(multiply, (p for p, count in bottoms[i + 1 :] for _ in range(count)), [S.One])
        a, *b = divided(rest, q)[1]
        if b:  # modulo q, a + b x times its conjugate is a constant
            conjugate = a - b[0] * q[1] / q[2]
            norm = factorise(a * conjugate + b[0] ** 2 * q[0] / q[2])
            inverse = [conjugate / norm, -b[0] / norm]
        else:
            inverse = [1 / a]
        for power in range(order, 0, -1):
            numerator = divided(multiply(divided(top, q)[1], inverse), q)[1]
            fractions.append((numerator, i, power))
            less = zip_longest(top, multiply(numerator, rest), fillvalue=S.Zero)
            top = divided([c - d for c, d in less], q)[0]
    return top, fractions


def evaluated(p: list[Expr], x: Expr) -> Expr:
    return Add(*(c * x**j for j, c in enumerate(p)))


def differentiated(p: list[Expr]) -> list[Expr]:
    return [j * c for j, c in enumerate(p)][1:]


def nonzero_terms(p: list[Expr]) -> list[tuple[int, Expr]]:
    """The powers that are really there, with their coefficients."""
    return [(j, c) for j, c in enumerate(p) if c != 0 and not (c.is_Add and cancels(c))]


def rising(a: Expr, count: int) -> Expr:
    """a (a + 1) ... (a + count - 1), which is Gamma(a + count)/Gamma(a)."""
    return Mul(*(a + i for i in range(count)))


def by_shape(g: Expr, x: Symbol) -> dict[Expr, Expr]:
    """The terms of g, multiplied out: the coefficient of each function of x."""
    shapes: dict[Expr, Expr] = {}
    for term in Add.make_args(expand(g)):
        weight, moving = term.as_independent(x, as_Add=False)
        factors = []
        for base, power in (factor.as_base_exp() for factor in Mul.make_args(moving)):
            fixed = S.Zero if base.has(x) else expand(power).as_independent(x, as_Add=True)[0]
            weight *= base**fixed
            factors.append(base ** (expand(power) - fixed))
        shapes[Mul(*factors)] = shapes.get(Mul(*factors), S.Zero) + weight
    return shapes
