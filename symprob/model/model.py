"""A model: random variables with their laws, and the domain of the parameters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

import sympy
from sympy import Basic, Expr, Mul, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symprob.algebra.domain import Domain
from symprob.algebra.functions import Indicator, derivative
from symprob.algebra.polynomials import coefficients
from symprob.algebra.relations import ge, gt, margin, spelled
from symprob.algebra.rewriting import substitute
from symprob.model.information import Entropy, MutualInformation
from symprob.model.laws import Law, Requirement
from symprob.model.processes import STATISTICS, typical
from symprob.model.quantities import Quantity, is_event
from symprob.results.errors import InputError


class Kind(Enum):
    DISCRETE = "discrete"
    CONTINUOUS = "continuous"


@dataclass(frozen=True)
class Model:
    """Laws in the order of their declaration. Variables and parameters are plain symbols.

    Variables of different laws are independent, given the variables that their laws mention.
    """

    laws: tuple[Law, ...] = ()
    domain: Domain = field(default_factory=Domain)
    unknowns: frozenset[Symbol] = frozenset()  # parameters that stand for what was left open

    @cached_property
    def law_of(self) -> dict[Symbol, Law]:
        return {variable: law for law in self.laws for variable in law.variables}

    def assume(self, *conditions: Boolean, integers: Iterable[Symbol] = ()) -> Model:
        """Narrow the parameters. Raises InputError if that leaves them no value."""
        domain = self.domain.given(*conditions, integers=integers)
        if domain is not self.domain and domain.is_empty():
            involved = set(integers).union(*(c.free_symbols for c in conditions))
            stated = ", ".join(map(spelled, domain.about(involved).constraints))
            raise InputError(f"the assumptions contradict each other: {stated}")
        return replace(self, domain=domain)

    def declare(self, law: Law) -> Model:
        """Add a law, and assume what its parameters must satisfy. Raises InputError."""
        earlier = self.domain.symbols.union(*(other.symbols for other in self.laws))
        for variable in law.variables:
            if variable in self.law_of:
                raise InputError(f"{variable} is already declared")
            if variable in earlier:
                raise InputError(
                    f"{variable} is already in use as a parameter",
                    help=f"declare {variable} before the statements that mention it",
                )
        domain = self.domain
        written = [
            v for piece in law.pieces if piece.family for v in piece.family.parameters.values()
        ]
        if any(e.has(*law.variables) for e in (*written, *(r.condition for r in law.requirements))):
            raise InputError(f"the law of {law.variables[0]} mentions that variable itself")
        for requirement in law.requirements:
            domain = self._meeting(requirement, domain)
        for root in self._roots_of_variances(law) if law.requirements else ():  # not a derived law
            if not domain.is_nonpositive(root):
                domain = domain.given(gt(root, 0))
        return replace(self, laws=(*self.laws, law), domain=domain)

    def _meeting(self, requirement: Requirement, domain: Domain) -> Domain:
        condition, whole = requirement.condition, requirement.integer
        if whole is not None:
            if self.is_random(whole):
                if not self.joint_domain([whole], domain).is_integer(whole):
                    raise InputError(f"{requirement.words}, and {whole} need not be one")
                return domain
            if whole.is_number and not whole.is_Integer:
                raise InputError(f"{requirement.words}, not {whole}")
            narrowed = domain.given(integers=() if domain.is_integer(whole) else whole.free_symbols)
        elif self.is_random(condition):
            narrowed = domain.given(*self._for_every_value(requirement, domain))
        elif domain.holds(condition):
            return domain
        else:
            narrowed = domain.given(condition)
        if narrowed is not domain and narrowed.is_empty():
            if whole is not None:
                raise InputError(f"{requirement.words}, and {whole} cannot be one")
            cause = "contradicts the assumptions" if condition.free_symbols else "is false"
            raise InputError(f"{requirement.words}, and {spelled(condition)} {cause}")
        return narrowed

    def _for_every_value(self, requirement: Requirement, domain: Domain) -> list[Boolean]:
        """What the parameters need for a requirement on a random parameter to hold.

        A random size or probability may touch the edge of its domain.
        """
        condition = requirement.condition
        slack = margin(condition) + (1 if condition.rhs == 1 and condition.rel_op == ">=" else 0)
        worst = [slack]
        for law in reversed(self.ancestry([slack])):
            worst = [case for e in worst for case in self._extremes(e, law, domain)]
        needs = [ge(e, 0) for e in worst]
        if any(domain.holds(need) is False for need in needs):
            raise InputError(f"{requirement.words}, and {spelled(condition)} can fail")
        return [need for need in needs if not domain.holds(need)]

    def _extremes(self, e: Expr, law: Law, domain: Domain) -> list[Expr]:
        """Expressions free of the law's variables, all nonnegative just when `e` always is."""
        if e.free_symbols.isdisjoint(law.variables):
            return [e]
        extremes = []
        for piece in law.pieces:
            joint = self.joint_domain(law.variables, domain).given(*piece.region)
            at = e.xreplace(dict(piece.fixed))
            moving = [v for v in piece.free if at.has(v)]
            line = coefficients(at, moving[0], most=1) if len(moving) == 1 else None
            if not moving:
                extremes.append(at)
            elif joint.is_nonnegative(at):
                continue
            elif line and len(line) == 2 and len(piece.free) == 1:
                lower, upper = Domain(piece.region).bounds(moving[0])
                for ends, outwards in ((lower, -1), (upper, 1)):
                    extremes.append(line[0] + line[1] * ends[0][0] if ends else outwards * line[1])
            else:
                raise InputError(f"cannot show that {e} >= 0 for every value of {moving[0]}")
        return extremes

    def _roots_of_variances(self, law: Law) -> Iterator[Symbol]:
        """The symbols written squared as a variance, but for one that the law also uses signed."""
        for family in (piece.family for piece in law.pieces if piece.family):
            for name, parameter in family.declared.items():
                if parameter.variance:
                    others = [value for key, value in family.parameters.items() if key != name]
                    squares = [f for f in Mul.make_args(family.parameters[name]) if f.is_Pow]
                    roots = [f.base for f in squares if f.base.is_Symbol and f.exp in (2, -2)]
                    for root in roots:
                        signed = len(roots) > 1 and any(other.has(root) for other in others)
                        if root not in self.law_of and not signed:
                            yield root

    def substitute(self, values: Mapping[Symbol, Expr]) -> Model:
        """The model with some parameters replaced."""
        constraints = (c.xreplace(values) for c in self.domain.constraints)
        return Model(
            tuple(
                law if law.symbols.isdisjoint(values) else law.substitute(values)
                for law in self.laws
            ),
            Domain(constraints, self.domain.integers - values.keys()),
            self.unknowns - values.keys(),
        )

    def ancestry(self, expressions: Iterable[Basic]) -> list[Law]:
        """The laws that these expressions depend on, in the order of their declaration."""
        needed: set[Symbol] = set().union(*(e.free_symbols for e in expressions))
        laws = []
        for law in reversed(self.laws):
            if not needed.isdisjoint(law.variables):
                laws.append(law)
                needed |= law.symbols
        return laws[::-1]

    def parameters_of(self, *expressions: Basic) -> set[Symbol]:
        """The symbols, other than random variables, that the value of these depends on."""
        symbols: set[Symbol] = set().union(*(law.symbols for law in self.ancestry(expressions)))
        return symbols.union(*(e.free_symbols for e in expressions)) - self.law_of.keys()

    def random_in(self, expression: Basic) -> set[Symbol]:
        """The random variables that the expression varies with: not those a quantity binds."""
        if isinstance(expression, Quantity):
            parts = list(expression.operands[expression.subjects :])
            if not isinstance(expression, Entropy | MutualInformation):
                parts += [item for item in expression.given if not is_event(item)]
        elif expression.is_Symbol:
            return {expression} & self.law_of.keys()
        else:
            parts = list(expression.args)
        return set().union(*map(self.random_in, parts))

    def inlined(self, expression: Basic) -> Basic:
        """With each variable that is just a function of others written as that function."""
        for law in reversed(self.ancestry([expression])):
            if len(law.pieces) == 1 and not law.pieces[0].free and not law.process:
                expression = substitute(expression, dict(law.pieces[0].fixed))
        return expression

    def given_parents(self, law: Law) -> tuple[Model, list[Symbol]]:
        """The model of one law alone, in which the variables that it mentions are parameters."""
        parents = sorted(law.symbols & self.law_of.keys(), key=str)
        return Model((replace(law, process=None),), self.joint_domain(parents)), parents

    def is_random(self, expression: Basic) -> bool:
        return bool(self.random_in(expression))

    def joint_domain(self, expressions: Iterable[Basic], domain: Domain | None = None) -> Domain:
        """The parameters' domain, with what is known of the values of the variables involved."""
        joint = domain or self.domain
        for law in self.ancestry(expressions):
            if len(law.pieces) == 1:
                joint = joint.given(*law.pieces[0].region)
            whole = set(law.variables)
            for piece in law.pieces:
                inner = joint.given(integers=piece.discrete)
                whole &= {*piece.discrete, *(v for v, at in piece.fixed if inner.is_integer(at))}
            joint = joint.given(integers=whole)
        return joint

    def is_singular(self, expressions: Sequence[Expr]) -> bool:
        """Whether the continuous ones among these are tied, somewhere, by an equation."""
        parts = [self.inlined(e) for e in expressions if self.kind(e) is Kind.CONTINUOUS]
        if len(parts) < 2 or all(part.is_Symbol for part in parts):
            return len(set(parts)) < len(parts)
        if any(part.has(*STATISTICS) for part in parts):
            return len(set(parts)) < len(parts)
        variables = [v for v in self.random_in(Tuple(*parts)) if self.kind(v) is not Kind.DISCRETE]
        jacobian = sympy.Matrix([[derivative(part, v) for v in variables] for part in parts])
        symbols = sorted(jacobian.free_symbols, key=str)
        # Its rank, at two points that take the symbols in opposite orders.
        for order in (symbols, symbols[::-1]):
            at = {symbol: sympy.Rational(3 + 4 * i, 11 + 6 * i) for i, symbol in enumerate(order)}
            numbers = jacobian.xreplace(at).evalf(30)
            if abs((numbers * numbers.H).det(method="berkowitz").evalf()) < 1e-20:
                return True
        return False

    def is_whole(self, expression: Expr, domain: Domain | None = None) -> bool:
        """Whether a random expression takes only integer values."""
        return self.joint_domain([expression], domain).is_integer(typical(expression))

    def kind(self, expression: Expr) -> Kind | None:
        """Whether an expression's law is discrete or continuous; None if mixed or not evident."""
        expression = typical(expression)
        if isinstance(expression, sympy.floor | sympy.ceiling | sympy.sign | Indicator):
            return Kind.DISCRETE
        if not self.is_random(expression):
            return Kind.DISCRETE
        if expression.is_Symbol:
            kinds = {
                self.kind(dict(piece.fixed)[expression])
                if expression not in piece.free
                else Kind.DISCRETE
                if expression in piece.discrete
                else Kind.CONTINUOUS
                for piece in self.law_of[expression].pieces
            }
            return kinds.pop() if len(kinds) == 1 else None
        if isinstance(expression, Quantity | sympy.Piecewise):
            return None
        parts = [self.kind(arg) for arg in expression.args]
        random_parts = {k for k, a in zip(parts, expression.args, strict=True) if self.is_random(a)}
        if len(random_parts) == 1 and not isinstance(expression, sympy.Min | sympy.Max):
            return random_parts.pop()
        if expression.is_Add and Kind.CONTINUOUS in parts and None not in parts:
            return Kind.CONTINUOUS
        return parts[0] if len(set(parts)) == 1 else None
