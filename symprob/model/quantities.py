"""Quantities as inert SymPy nodes, each defined once for both routes.

Six are primitive: Expectation, Density, Quantile, Mode, Normalizer and Stationary. Each of the
others has a `definition` in terms of simpler ones.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

from sympy import Add, Basic, Eq, Expr, I, Mul, S, Symbol, Tuple, binomial, exp, log, sqrt
from sympy.logic.boolalg import Boolean

from symprob.algebra.functions import Indicator
from symprob.algebra.relations import ge, gt, le, lt
from symprob.model.processes import chain_of
from symprob.results.errors import InputError, NoMethodError

if TYPE_CHECKING:
    from symprob.model.model import Model


class Quantity(Expr):
    """A number that a model determines.

    The first `subjects` operands are random (an expression, a Tuple of them, or an event) and are
    bound by the node; the remaining `points` are where it is taken. `given` holds events, which
    are conditioned on, and random expressions, which make the quantity random in its turn.
    """

    spellings: ClassVar[tuple[str, ...]]  # the first is the one that is printed
    subjects: ClassVar[int] = 1
    points: ClassVar[int] = 0
    on_support: ClassVar[bool] = False  # a formula for it is stated on the subject's support

    is_commutative = True
    is_number = False

    def __new__(cls, *args: Basic, given: Iterable[Basic] = ()) -> Any:
        count = cls.subjects + cls.points
        if len(args) == count + 1 and isinstance(args[-1], Tuple):  # SymPy rebuilds from args
            return Expr.__new__(cls, *args)
        if len(args) != count:
            noun = "argument" if count == 1 else "arguments"
            raise InputError(f"{cls.spellings[0]} takes {count} {noun}, not {len(args)}")
        return Expr.__new__(cls, *args, Tuple(*given))

    @property
    def operands(self) -> tuple[Basic, ...]:
        return self.args[:-1]

    @property
    def subject(self) -> Basic:
        return self.args[0]

    @property
    def given(self) -> tuple[Basic, ...]:
        return self.args[-1].args

    @property
    def events(self) -> tuple[Boolean, ...]:
        return tuple(item for item in self.given if is_event(item))

    @property
    def conditioned(self) -> list[Expr]:
        """The random expressions that are given, as variables or at a value."""
        sides = [item.lhs if isinstance(item, Eq) else item for item in self.given]
        return [part for side in sides if not is_event(side) for part in components(side)]

    def definition(self, model: Model) -> Expr | None:
        """This quantity in terms of simpler ones; None if it is primitive."""
        return None

    def requirements(self) -> tuple[Boolean, ...]:
        """What the points must satisfy for the quantity to make sense."""
        return ()

    def mean(self, expression: Expr) -> Expr:
        return Expectation(expression, given=self.given)

    def _sympystr(self, printer: Any) -> str:
        inside = ", ".join(map(printer._print, self.operands))
        if self.given:
            inside += " | " + ", ".join(map(printer._print, self.given))
        return f"E[{inside}]" if type(self) is Expectation else f"{self.spellings[0]}({inside})"

    def _latex(self, printer: Any) -> str:
        inside = ", ".join(map(printer._print, self.operands))
        if self.given:
            inside += r" \mid " + ", ".join(map(printer._print, self.given))
        name = self.spellings[0].replace("_", r"\_")
        return rf"\operatorname{{{name}}}\left({inside}\right)"


def is_event(item: Basic) -> bool:
    return isinstance(item, Boolean) and not isinstance(item, Symbol)


def components(subject: Basic) -> tuple[Expr, ...]:
    return subject.args if isinstance(subject, Tuple) else (subject,)


def all_quantities(root: type[Quantity] = Quantity) -> dict[str, type[Quantity]]:
    """Every quantity, by each of its spellings."""
    found = dict.fromkeys(vars(root).get("spellings", ()), root)
    for kind in root.__subclasses__():
        found |= all_quantities(kind)
    return found


class Expectation(Quantity):
    spellings = ("E",)


class Density(Quantity):
    """The density of a continuous subject, or the mass of a discrete one; 0 off the support.

    The point may be random, as in E[log pdf(X, X)].
    """

    spellings = ("pdf", "pmf")
    points = 1
    on_support = True


class Quantile(Quantity):
    """The least x with F(x) >= p."""

    spellings = ("quantile",)
    points = 1

    def requirements(self) -> tuple[Boolean, ...]:
        return gt(self.args[1], 0), lt(self.args[1], 1)


class Mode(Quantity):
    spellings = ("mode", "map")


class Normalizer(Quantity):
    """The constant that turns the subject's kernel into a density."""

    spellings = ("normalizer", "normaliser")


class Stationary(Quantity):
    """The probability of a state under a Markov chain's stationary law."""

    spellings = ("stationary",)
    points = 1


class Transition(Quantity):
    """transition(X, i, j): the chance that a Markov chain in state i moves to j."""

    spellings = ("transition",)
    points = 2

    def definition(self, model: Model) -> Expr:
        i, j = self.args[1:3]
        return Add(
            *(
                Indicator(Eq(i, row)) * Indicator(Eq(j, column)) * entry
                for row, entries in enumerate(chain_of(self.subject, model).rows, start=1)
                for column, entry in enumerate(entries, start=1)
            )
        )


class Probability(Quantity):
    spellings = ("P", "Pr", "Prob")

    def definition(self, model: Model) -> Expr:
        return self.mean(Indicator(self.subject))


class Cdf(Quantity):
    spellings = ("cdf",)
    points = 1
    on_support = True

    def definition(self, model: Model) -> Expr:
        pairs = zip(components(self.subject), components(self.args[1]), strict=True)
        return self.mean(Mul(*(Indicator(le(*pair)) for pair in pairs)))


class Survival(Quantity):
    """P(X > x)."""

    spellings = ("survival", "sf")
    points = 1
    on_support = True

    def definition(self, model: Model) -> Expr:
        return self.mean(Indicator(gt(*self.operands)))


class Hazard(Quantity):
    spellings = ("hazard",)
    points = 1
    on_support = True

    def definition(self, model: Model) -> Expr:
        at_risk = self.mean(Indicator(ge(*self.operands)))
        return Density(*self.operands, given=self.given) / at_risk


class Median(Quantity):
    spellings = ("median",)

    def definition(self, model: Model) -> Expr:
        return Quantile(self.subject, S.Half, given=self.given)


class CentralMoment(Quantity):
    spellings = ("central_moment",)
    points = 1

    def definition(self, model: Model) -> Expr:
        x, order = self.operands
        return self.mean((x - self.mean(x)) ** order)


class Variance(Quantity):
    spellings = ("Var", "var", "Variance")

    def definition(self, model: Model) -> Expr:
        return CentralMoment(self.subject, S(2), given=self.given)


class StandardDeviation(Quantity):
    spellings = ("SD", "sd", "Std", "std")

    def definition(self, model: Model) -> Expr:
        return sqrt(Variance(*self.args))


class Covariance(Quantity):
    spellings = ("Cov", "cov")
    subjects = 2

    def definition(self, model: Model) -> Expr:
        x, y = self.operands
        return self.mean((x - self.mean(x)) * (y - self.mean(y)))


class Correlation(Quantity):
    spellings = ("Corr", "corr", "Cor", "cor")
    subjects = 2

    def definition(self, model: Model) -> Expr:
        x, y = (StandardDeviation(operand, given=self.given) for operand in self.operands)
        return Covariance(*self.args) / (x * y)


class StandardisedMoment(Quantity):
    spellings = ("standardised_moment", "standardized_moment")
    points = 1

    def definition(self, model: Model) -> Expr:
        x, order = self.operands
        return CentralMoment(*self.args) / Variance(x, given=self.given) ** (order / 2)


class Skewness(Quantity):
    spellings = ("Skew", "skew", "skewness")

    def definition(self, model: Model) -> Expr:
        return StandardisedMoment(self.subject, S(3), given=self.given)


class Kurtosis(Quantity):
    """3 for a normal law."""

    spellings = ("Kurt", "kurt", "kurtosis")

    def definition(self, model: Model) -> Expr:
        return StandardisedMoment(self.subject, S(4), given=self.given)


class Cumulant(Quantity):
    """Defined through central moments, so its order must be a number by then."""

    spellings = ("cumulant",)
    points = 1

    def requirements(self) -> tuple[Boolean, ...]:
        return (ge(self.args[1], 1),)

    def definition(self, model: Model) -> Expr:
        x, order = self.operands
        if not order.is_Integer:
            raise NoMethodError("a cumulant's order must be a whole number")
        if order == 1:
            return self.mean(x)
        moment = {n: CentralMoment(x, S(n), given=self.given) for n in range(2, order + 1)}
        cumulant: dict[int, Expr] = {}
        for n in moment:
            lower = (binomial(n - 1, j - 1) * cumulant[j] * moment[n - j] for j in range(2, n - 1))
            cumulant[n] = (moment[n] - Add(*lower)).expand(deep=False)
        return cumulant[order.p]


class Mgf(Quantity):
    spellings: ClassVar[tuple[str, ...]] = ("mgf", "MGF")
    points = 1

    def exponent(self) -> Expr:
        pairs = zip(components(self.subject), components(self.args[1]), strict=True)
        return Add(*(t * x for x, t in pairs))

    def definition(self, model: Model) -> Expr:
        return self.mean(exp(self.exponent()))


class CharacteristicFunction(Mgf):
    spellings = ("cf",)

    def definition(self, model: Model) -> Expr:
        return self.mean(exp(I * self.exponent()))


class Cgf(Quantity):
    """The cumulant generating function."""

    spellings = ("cgf",)
    points = 1

    def definition(self, model: Model) -> Expr:
        return log(Mgf(*self.args))


class Pgf(Quantity):
    spellings = ("pgf", "PGF")
    points = 1

    def definition(self, model: Model) -> Expr:
        return self.mean(self.args[1] ** self.subject)
