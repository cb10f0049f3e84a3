"""The functions that make a random variable: one for each family, and those for written laws."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from keyword import iskeyword
from typing import Any

from sympy import Basic, Dummy, Interval, Range, S, Set, Symbol, Tuple
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symprob.algebra.relations import between, ge, gt, le, lt
from symprob.families import all_families
from symprob.families.base import Family
from symprob.model import laws
from symprob.model.laws import Law
from symprob.objects.joint import JointRecipe, Names, as_vector, made_together
from symprob.objects.symbols import sign_constraints
from symprob.objects.variables import (
    Lower,
    RandomVariable,
    Recipe,
    as_condition,
    as_expression,
    as_parameter,
    one_or_more,
)
from symprob.results.errors import InputError

__all__ = [
    "Categorical",
    "Dirac",
    "Mixture",
    "density",
    "from_cdf",
    "from_pmf",
    "kernel",
    "table",
]

_LEAST_INTEGER = {S.Naturals0: 0, S.Naturals: 1, S.Integers: S.NegativeInfinity}


class Named(Recipe):
    """args: the family's name, and a (keyword, value) pair for each parameter."""

    def law(self, x: Symbol, lower: Lower) -> Law:
        name, *pairs = self.args
        keywords = {keyword.name: lower(value) for keyword, value in pairs}
        return laws.named(x, all_families()[name.name].from_arguments((), keywords))

    def _sympystr(self, printer: Any) -> str:
        name, *pairs = self.args
        return f"{name}({', '.join(f'{key}={printer._print(value)}' for key, value in pairs)})"

    def _latex(self, printer: Any) -> str:
        name, *pairs = self.args
        inside = ", ".join(rf"\mathrm{{{key}}}={printer._print(value)}" for key, value in pairs)
        return rf"\operatorname{{{name}}}\left({inside}\right)"


class Written(Recipe, JointRecipe):
    """args: the form, the bound variables, the formula, the region, and those that are discrete."""

    @property
    def free_symbols(self) -> set[Basic]:
        return Tuple(*self.args[2:4]).free_symbols - set(self.args[1])

    def law(self, x: Symbol, lower: Lower) -> Law:
        return self.joint([x], lower)

    def joint(self, xs: Sequence[Symbol], lower: Lower) -> Law:
        form, bound, formula, region, discrete = self.args
        ours = dict(zip(bound, xs, strict=True))
        formula, *region = (lower(e.xreplace(ours)) for e in (formula, *region))
        if form.name == "cdf":
            return laws.from_cdf(xs[0], formula, region)
        counted = discrete.xreplace(ours)
        return laws.from_density(xs, formula, region, counted, normalised=form.name != "kernel")


class Tabled(JointRecipe):
    """args: a (values, probability) pair for each row."""

    def joint(self, xs: Sequence[Symbol], lower: Lower) -> Law:
        return laws.table(xs, [lower(row) for row in self.args])


class Atom(Recipe):
    """args: the one value."""

    def law(self, x: Symbol, lower: Lower) -> Law:
        return laws.dirac([x], [lower(self.args[0])])


class Mixed(Recipe):
    """args: a (weight, recipe) pair for each component."""

    def law(self, x: Symbol, lower: Lower) -> Law:
        return laws.mixture([(lower(weight), part.law(x, lower)) for weight, part in self.args])


def constructor(family: type[Family]) -> Callable[..., RandomVariable]:
    """The function that makes a variable of this family."""
    title, declared = family.__name__, family.declared
    by_place: list[str] = []
    for key, parameter in declared.items():
        if parameter.conventions:
            break
        by_place.append(key)

    def make(*values: Any, name: str | None = None, **keywords: Any) -> RandomVariable:
        if len(by_place) < len(values) <= len(declared):
            key = list(declared)[len(by_place)]
            choices = " or ".join(f"{word}=" for word in (key, *declared[key].conventions))
            raise InputError(f"texts differ on the parameters of {title}, so write {choices}")
        positional = [as_parameter(value, f"a parameter of {title}") for value in values]
        keywords = {key: as_parameter(v, f"the {key} of {title}") for key, v in keywords.items()}
        family.from_arguments(positional, keywords)  # a slip is reported on the caller's line
        pairs = [*zip(by_place, positional, strict=False), *keywords.items()]
        recipe = Named(Str(title), *(Tuple(Str(key), value) for key, value in pairs))
        return RandomVariable.new(recipe, name)

    words = [word for word in family.keywords() if word not in by_place and not iskeyword(word)]
    place, keyword = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    signature = [inspect.Parameter(key, place, default=...) for key in by_place]
    signature += [inspect.Parameter(word, keyword, default=...) for word in words]
    signature += [inspect.Parameter("name", keyword, default=None)]
    vars(make)["__signature__"] = inspect.Signature(signature)
    make.__name__ = make.__qualname__ = title
    make.__module__, make.__doc__ = "symprob", inspect.getdoc(family)
    return make


def density(formula: Any, x: Any, support: Any = (), *, name: Names = None) -> Any:
    """A continuous variable with this density in `x`.

    The support is an Interval, a condition, or a list of conditions; without one it is the whole
    line, or as much of it as the assumptions of `x` allow.

    >>> from sympy import Interval, Symbol
    >>> from symprob import E, derive
    >>> x = Symbol("x")
    >>> derive(E(density(3 * x**2, x, Interval(0, 1)))).value
    3/4

    With a tuple of symbols it gives a tuple of variables, as `from_pmf` and `kernel` do:

    >>> y = Symbol("y")
    >>> X, Y = density(2, (x, y), [x > 0, x < y, y < 1], name=["X", "Y"])
    >>> derive(E(X * Y)).value
    1/4
    """
    return _written("density", formula, x, support, name, discrete=False)


def from_pmf(formula: Any, k: Any, support: Any = (), *, name: Names = None) -> Any:
    """A variable with this mass function on the integers of the support.

    >>> from sympy import Range, Symbol
    >>> from symprob import E, derive
    >>> k = Symbol("k")
    >>> derive(E(from_pmf(k / 6, k, Range(1, 4)))).value
    7/3
    """
    return _written("pmf", formula, k, support, name, discrete=True)


def kernel(formula: Any, x: Any, support: Any = (), *, name: Names = None) -> Any:
    """A law known up to a constant: discrete if `x` is an integer symbol or the support is a set
    of integers, and otherwise continuous.

    >>> from sympy import Symbol, exp
    >>> from symprob import derive, normalizer
    >>> x = Symbol("x")
    >>> derive(normalizer(kernel(x**2 * exp(-x), x, x > 0))).value
    1/2
    """
    return _written("kernel", formula, x, support, name, discrete=None)


def from_cdf(
    formula: Any, x: Symbol, support: Any = (), *, name: str | None = None
) -> RandomVariable:
    """A continuous variable with this distribution function on its support.

    >>> from sympy import Symbol
    >>> from symprob import E, derive
    >>> x = Symbol("x")
    >>> derive(E(from_cdf(x**2, x, [x > 0, x < 1]))).value
    2/3
    """
    return _written("cdf", formula, x, support, name, discrete=False)


def Dirac(value: Any, *, name: str | None = None) -> RandomVariable:
    """A variable that always takes this value."""
    return RandomVariable.new(Atom(as_parameter(value, "the value of Dirac")), name)


def Mixture(*components: tuple[Any, RandomVariable], name: str | None = None) -> RandomVariable:
    """A mixture of (weight, variable) pairs. Only the law of each variable is used.

    >>> from symprob import E, Exponential, derive
    >>> derive(E(Mixture((0.25, Dirac(0)), (0.75, Exponential(rate=3))))).value
    1/4
    """
    for pair in components or [None]:
        if not (isinstance(pair, tuple) and len(pair) == 2 and isinstance(pair[1], RandomVariable)):
            hint = "as in Mixture((w, Dirac(0)), (1 - w, Exponential(rate=b)))"
            raise InputError("Mixture takes (weight, variable) pairs", help=hint)
    parts = (Tuple(as_parameter(weight, "a weight"), x.recipe) for weight, x in components)
    return RandomVariable.new(Mixed(*parts), name)


def table(probabilities: Mapping[Any, Any], *, name: Names = None) -> Any:
    """A variable by the probability of each of its values; or several, if those are tuples.

    >>> from symprob import E, derive
    >>> derive(E(table({0: 0.9, 10: 0.1}))).value
    1
    >>> X, Y = table({(0, 1): 0.5, (2, 3): 0.5})
    >>> derive(E(X * Y)).value
    3
    """
    if not isinstance(probabilities, Mapping) or not probabilities:
        raise InputError("table takes a dict from each value to its probability")
    if not any(isinstance(value, tuple) for value in probabilities):
        return _made(Mixture(*((p, Dirac(v)) for v, p in probabilities.items())).recipe, None, name)
    rows = [
        Tuple(as_vector(values, "a value of a joint table"), as_parameter(p, "a probability"))
        for values, p in probabilities.items()
    ]
    if len({len(values) for values, _ in rows}) > 1:
        raise InputError("the tuples of a table must have one length")
    return _made(Tabled(*rows), len(rows[0][0]), name)


def Categorical(probabilities: Iterable[Any], *, name: str | None = None) -> RandomVariable:
    """A variable on 1, ..., K with these probabilities."""
    if not (listed := one_or_more(probabilities)) or isinstance(probabilities, Mapping):
        raise InputError("Categorical takes a list of probabilities")
    return table(dict(enumerate(listed, start=1)), name=name)


def _written(
    form: str, formula: Any, x: Any, support: Any, name: Names, discrete: bool | None
) -> Any:
    several = isinstance(x, tuple | list) and form != "cdf"
    xs = list(x) if several else [x]
    if not xs or not all(isinstance(each, Symbol) for each in xs) or len(set(xs)) < len(xs):
        raise InputError(f"the argument of a {form} must be a SymPy symbol, or several, not {x!r}")
    if several and isinstance(support, Set | range):
        raise InputError("the support of several variables is given by conditions")
    region, whole = _region(xs[0], support)
    counted = [each for each in xs if discrete or whole or each.is_integer]
    if discrete is False and len(counted) == len(xs):
        raise InputError(f"a {form} is not a law on the integers", help="use from_pmf")
    bound = {each: Dummy(each.name) for each in xs}
    signs = (c for each in xs for c in sign_constraints(each, each))
    formula = as_expression(formula, f"the {form}")
    parts = Tuple(Tuple(*xs), formula, Tuple(*region, *signs), Tuple(*counted)).xreplace(bound)
    return _made(Written(Str(form), *parts), len(xs) if several else None, name)


def _made(recipe: Any, count: int | None, name: Any) -> Any:
    """One variable, or a tuple of so many."""
    if count is None:
        return RandomVariable.new(recipe, name)
    return made_together(recipe, [str(at + 1) for at in range(count)], name)


def _region(x: Symbol, support: Any) -> tuple[Iterable[Boolean], bool]:
    """The conditions on x, and whether the support is a set of integers."""
    if not isinstance(support, Set | range):
        return [as_condition(c, "the support") for c in one_or_more(support)], False
    if isinstance(support, Interval):
        lo, hi = (as_expression(end, "an end of the support") for end in support.args[:2])
        above, below = gt if support.left_open else ge, lt if support.right_open else le
        ends: list[tuple[Any, Basic]] = [(above, lo), (below, hi)]
        return [relation(x, end) for relation, end in ends if not end.is_infinite], False
    if isinstance(support, Range | range) and support.step == 1:
        return between(S(support.start), x, S(support.stop) - 1, closed=True), True
    if support in _LEAST_INTEGER:
        return between(_LEAST_INTEGER[support], x, S.Infinity, closed=True), True
    raise InputError(f"cannot use {support} as a support", help="state it by conditions")
