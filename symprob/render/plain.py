"""Formulas in the plain notation, as a textbook prints them and as a sheet reads them back."""

from __future__ import annotations

from decimal import Decimal
from itertools import chain, count
from typing import Any

from sympy import Basic, Expr, Ge, Gt, Le, Lt, Or, Rational, S, Symbol
from sympy.printing.precedence import PRECEDENCE

from symprob.render.matrices import MatrixPrinter

_NAMES = {
    "gamma": "Gamma",
    "beta": "B",
    "Abs": "abs",
    "ceiling": "ceil",
    "Min": "min",
    "Max": "max",
    "Mod": "mod",
    "PhiInverse": "Phi_inv",
    "Indicator": "indicator",
}
_INEQUALITIES = (Lt, Le, Gt, Ge)


def plain(expr: Any) -> str:
    """An expression, a condition, a tuple or a quantity as text.

    >>> from sympy.abc import b, t
    >>> plain((b / (b - t)) ** 2)
    'b^2/(b - t)^2'
    """
    atoms = expr.atoms(Symbol, Rational) if isinstance(expr, Basic) else set()
    # To order terms SymPy calls str(), which refuses long integers.
    huge = any(n.is_Rational and max(abs(n.p), n.q).bit_length() > 10_000 for n in atoms)
    symbols = {atom for atom in atoms if atom.is_Symbol}
    return _PlainPrinter(symbols, "none" if huge else None).doprint(expr)


class _PlainPrinter(MatrixPrinter):
    def __init__(self, symbols: set[Symbol], order: str | None) -> None:
        super().__init__({"order": order})
        self.taken = {s.name for s in symbols if not s.is_Dummy}  # these hide constants
        self.dummy_names: dict[Symbol, str] = {}
        for dummy in sorted((s for s in symbols if s.is_Dummy), key=lambda s: s.dummy_index):
            names = chain([dummy.name], (f"{dummy.name}_{n}" for n in count(1)))
            self.dummy_names[dummy] = next(name for name in names if name not in self.taken)
            self.taken.add(self.dummy_names[dummy])

    def _print(self, e: Any, **settings: Any) -> str:
        """The model's own nodes print themselves, but not always as a sheet reads them."""
        name = type(e).__name__
        if name == "Member" and not e.args[1].is_Atom:  # of a sample, X_(k) is an order statistic
            return "{}_{{{}}}".format(*map(self._print, e.args))
        return super()._print(e, **settings)

    def _call(self, name: str, *args: Any) -> str:
        return f"{name}({', '.join(map(self._print, args))})"

    def parenthesize(self, item: Basic, level: int, strict: bool = False) -> str:
        if item.is_Function and not item.is_Boolean:  # SymPy ranks mod with the operators
            return self._print(item)
        return super().parenthesize(item, level, strict)

    def _print_Function(self, e: Expr) -> str:
        name = type(e).__name__
        return self._call(_NAMES.get(name, name), *e.args)

    _print_Indicator = _print_Min = _print_Max = _print_Function

    def _print_Dummy(self, e: Expr) -> str:
        return self.dummy_names.get(e, e.name)

    def _print_Integer(self, e: Expr) -> str:
        return f"{Decimal(e.p):f}"  # str() refuses long integers

    def _print_Rational(self, e: Expr) -> str:
        return f"{Decimal(e.p):f}/{Decimal(e.q):f}"

    def _print_Exp1(self, e: Expr) -> str:
        return "exp(1)" if "e" in self.taken else "e"

    def _print_Pi(self, e: Expr) -> str:
        return "acos(-1)" if "pi" in self.taken else "pi"

    def _print_ImaginaryUnit(self, e: Expr) -> str:
        return "sqrt(-1)" if "I" in self.taken else "I"

    def _print_NaN(self, e: Expr) -> str:
        return "undefined"

    _print_ComplexInfinity = _print_NaN

    def _print_Add(self, e: Expr, order: str | None = None) -> str:
        terms = [self._print(term) for term in self._as_ordered_terms(e, order=order)]
        if leading := next((term for term in terms if not term.startswith("-")), None):
            terms.remove(leading)
            terms.insert(0, leading)
        later = (f" - {term[1:]}" if term.startswith("-") else f" + {term}" for term in terms[1:])
        return terms[0] + "".join(later)

    def _print_Pow(self, e: Expr, rational: bool = False) -> str:
        base, exponent = e.args
        if exponent is S.Half:
            return self._call("sqrt", base)
        if exponent.is_Rational and exponent.is_negative:
            below = base if exponent is S.NegativeOne else e.func(base, -exponent, evaluate=False)
            return f"1/{self.parenthesize(below, PRECEDENCE['Mul'])}"
        return "^".join(self.parenthesize(part, PRECEDENCE["Pow"]) for part in e.args)

    def _print_factorial(self, e: Expr, mark: str = "!") -> str:
        (n,) = e.args
        bare = n.is_Symbol or (n.is_Integer and n >= 0)
        return f"{self._print(n)}{mark}" if bare else f"({self._print(n)}){mark}"

    def _print_factorial2(self, e: Expr) -> str:
        return self._print_factorial(e, "!!")

    def _print_polygamma(self, e: Expr) -> str:
        name = {S.Zero: "digamma", S.One: "trigamma"}.get(e.args[0])
        return self._call(name, e.args[1]) if name else self._print_Function(e)

    def _print_expint(self, e: Expr) -> str:
        return self._call("E1", e.args[1]) if e.args[0] is S.One else self._print_Function(e)

    def _print_betainc_regularized(self, e: Expr) -> str:
        a, b, lo, hi = e.args
        upper = self._call("betainc", a, b, hi)
        return upper if lo is S.Zero else f"({upper} - {self._call('betainc', a, b, lo)})"

    def _print_betainc(self, e: Expr) -> str:
        return f"({self._call('B', *e.args[:2])}*{self._print_betainc_regularized(e)})"

    def _print_hyper(self, e: Expr) -> str:
        return self._call("hyper", list(e.ap), list(e.bq), e.argument)

    def _print_Piecewise(self, e: Expr) -> str:
        rows = (
            f"{self._print(value)}: {'otherwise' if holds is S.true else self._print(holds)}"
            for value, holds in e.args
        )
        return f"cases({', '.join(rows)})"

    def _nested(self, name: str, body: Expr, limits: Any) -> str:
        text = self._print(body)
        for limit in limits:
            text = self._call(name, text, *limit)
        return text

    def _print_Integral(self, e: Expr) -> str:
        return self._nested("integral", e.function, e.limits)

    def _print_Sum(self, e: Expr) -> str:
        return self._nested("sum", e.function, e.limits)

    def _print_Product(self, e: Expr) -> str:
        return self._nested("product", e.function, e.limits)

    def _print_Derivative(self, e: Expr) -> str:
        orders = [(x,) if order == 1 else (x, order) for x, order in e.variable_count]
        return self._nested("diff", e.expr, orders)

    def _print_Limit(self, e: Expr) -> str:
        body, x, point, direction = e.args
        side = "" if point.is_infinite or direction.name == "+-" else direction.name
        return self._call("limit", body, x, self._print(point) + side)

    def _print_Relational(self, e: Basic) -> str:
        return f"{self._print(e.lhs)} {e.rel_op.replace('==', '=')} {self._print(e.rhs)}"

    def _print_And(self, e: Basic) -> str:
        if len(e.args) == 2 and all(isinstance(part, _INEQUALITIES) for part in e.args):
            for lower, upper in (e.args, e.args[::-1]):
                if lower.gts == upper.lts and not lower.gts.is_number:
                    first, second = (part.rel_op.replace(">", "<") for part in (lower, upper))
                    lo, x, hi = map(self._print, (lower.lts, lower.gts, upper.gts))
                    return f"{lo} {first} {x} {second} {hi}"
        parts = (f"({self._print(c)})" if isinstance(c, Or) else self._print(c) for c in e.args)
        return " and ".join(parts)

    def _print_Or(self, e: Basic) -> str:
        return " or ".join(map(self._print, e.args))

    def _print_Not(self, e: Basic) -> str:
        return f"not ({self._print(e.args[0])})"

    def _print_BooleanTrue(self, e: Basic) -> str:
        return "0 = 0"

    def _print_BooleanFalse(self, e: Basic) -> str:
        return "0 = 1"
