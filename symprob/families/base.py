"""What a family declares: parameters, support, density and a sampler. The rest is derived."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

from sympy import Abs, Expr, Integer, Mul, S, Symbol, sqrt
from sympy.logic.boolalg import Boolean

from symprob.algebra.relations import between
from symprob.results.errors import InputError

if TYPE_CHECKING:
    from numpy.random import Generator
    from numpy.typing import NDArray

    Array = NDArray[Any]
else:
    Array = Generator = Any

__all__ = ["Array", "Family", "Generator", "Parameter"]

Conversion = Callable[[Expr], Expr]


@dataclass(frozen=True)
class Parameter:
    """A parameter's domain, and the other conventions for it by keyword.

    The domain is open, or closed for an integer. A symbol written squared as a `variance` is
    positive.
    """

    lo: Expr | int = S.NegativeInfinity
    hi: Expr | int = S.Infinity
    integer: bool = False
    variance: bool = False
    default: int | None = None
    synonyms: tuple[str, ...] = ()
    conventions: Mapping[str, Conversion] = field(default_factory=dict)


def real(*synonyms: str) -> Expr:
    return Parameter(synonyms=synonyms)


def positive(*synonyms: str, **conventions: Conversion) -> Expr:
    return Parameter(0, synonyms=synonyms, conventions=conventions)


def probability(*synonyms: str) -> Expr:
    return Parameter(0, 1, synonyms=synonyms)


def integer(least: Expr | int = S.NegativeInfinity, default: int | None = None) -> Expr:
    return Parameter(least, integer=True, default=default)


def variance() -> Expr:
    conventions = {"sd": lambda sd: sd**2, "precision": reciprocal}
    return Parameter(0, variance=True, synonyms=("variance",), conventions=conventions)


def deviation(var: Expr) -> Expr:
    """The root of a variance. SymPy takes milliseconds over the root of a square."""
    squares = [factor for factor in Mul.make_args(var) if factor.is_Pow and factor.exp == 2]
    roots = (Abs(square.base, evaluate=False) for square in squares)
    return Mul(*roots, sqrt(var / Mul(*squares)))


def reciprocal(value: Expr) -> Expr:
    return 1 / value


class Family:
    """A named law on the line. An instance holds its parameters as SymPy expressions."""

    aliases: ClassVar[tuple[str, ...]] = ()
    discrete: ClassVar[bool] = False
    declared: ClassVar[dict[str, Parameter]]

    def __init_subclass__(cls) -> None:
        cls.declared = {k: v for k, v in vars(cls).items() if isinstance(v, Parameter)}

    def __init__(self, *values: Expr) -> None:
        self.parameters = dict(zip(self.declared, values, strict=True))
        vars(self).update(self.parameters)
        self.converted: dict[str, Expr] = {}  # as given, where another convention was used

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(str, self.parameters.values()))})"

    @classmethod
    def from_arguments(cls, positional: Sequence[Expr], keywords: Mapping[str, Expr]) -> Self:
        """Bind arguments as Python would, converting those given in another convention."""
        signature = f"{cls.__name__}({', '.join(cls.declared)})"
        if len(positional) > len(cls.declared):
            raise InputError(f"too many parameters for {signature}")
        values, converted = dict(zip(cls.declared, positional, strict=False)), {}
        for keyword, value in keywords.items():
            name = cls.keywords().get(keyword)
            if name is None:
                known = f"its keywords are {', '.join(cls.keywords())}"
                raise InputError(f"{cls.__name__} has no parameter `{keyword}`", help=known)
            if name in values:
                raise InputError(f"the {name} of {signature} is given twice")
            convert = cls.declared[name].conventions.get(keyword)
            values[name] = convert(value) if convert else value
            if convert:
                converted[keyword] = value
        for name, parameter in cls.declared.items():
            if name not in values:
                if parameter.default is None:
                    raise InputError(f"{signature} needs its parameter `{name}`")
                values[name] = Integer(parameter.default)
        family = cls(*(values[name] for name in cls.declared))
        family.converted = converted
        return family

    @classmethod
    def keywords(cls) -> dict[str, str]:
        """Each keyword, and the parameter that it sets."""
        return {
            keyword: name
            for name, parameter in cls.declared.items()
            for keyword in (name, *parameter.synonyms, *parameter.conventions)
        }

    def requirements(self) -> Iterator[tuple[str, Boolean]]:
        """What the parameters must satisfy, each with the words that say so."""
        yield from (
            (f"{keyword} > 0", condition)
            for keyword, value in self.converted.items()
            for condition in between(0, value, S.Infinity, closed=False)
        )
        for name, parameter in self.declared.items():
            value = self.parameters[name]
            for bound in between(parameter.lo, value, parameter.hi, closed=parameter.integer):
                yield f"{name} {bound.rel_op} {bound.rhs}", bound
        yield from self.relations().items()

    def relations(self) -> dict[str, Boolean]:
        """Requirements that tie parameters together, by the words that state them."""
        return {}

    def support(self) -> tuple[Expr | int, Expr | int]:
        """The ends of the support. They belong to it only if the family is discrete."""
        return S.NegativeInfinity, S.Infinity

    def region(self, x: Symbol) -> tuple[Boolean, ...]:
        lo, hi = self.support()
        return between(lo, x, hi, closed=self.discrete)

    def density(self, x: Expr) -> Expr:
        """The density, or the mass function, on the support."""
        raise NotImplementedError

    # Draws by a construction that never consults the density, so that it can expose a slip there.
    # It takes a Generator, a size and the parameters in order, which may be arrays of that size.
    sample: ClassVar[Callable[..., Array]]
