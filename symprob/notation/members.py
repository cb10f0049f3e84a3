"""Members and statistics of samples and chains, with what it takes for them to exist.

`X_3` says that its sample has three members or more. Such needs are Requirements, which narrow the
model of the statement that has them and no other.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sympy import Add, Basic, Dummy, Eq, Expr, Product, S, Symbol, Tuple

from symprob.algebra.polynomials import coefficients
from symprob.algebra.relations import ge, gt, le, margin
from symprob.model import processes
from symprob.model.laws import Chain, Law, Requirement, Sample
from symprob.model.model import Model
from symprob.model.processes import STATISTICS, Distinct, Member, OrderStatistic
from symprob.model.quantities import Density, Quantity, Stationary, Transition
from symprob.results.errors import InputError, NoMethodError

Needs = list[Requirement]


def process_of(x: Basic, model: Model) -> Sample | Chain | None:
    law = model.law_of.get(x)
    return law.process if law else None


def _whole_between(words: str, least: int, value: Expr, most: Expr | None) -> Needs:
    needs = [Requirement(words, integer=value), Requirement(words, ge(value, least))]
    return needs if most is None else [*needs, Requirement(words, le(value, most))]


def member_needs(x: Symbol, index: Expr, model: Model) -> Needs:
    """A sample of random size is the start of an endless one, so each of its members exists."""
    process = process_of(x, model)
    if not isinstance(process, Sample):
        return _whole_between(f"the times of {x} are 0, 1, 2, ...", 0, index, None)
    last = None if model.is_random(process.size) else process.size
    return _whole_between(f"the members of {x} run from 1 to {process.size}", 1, index, last)


def state_needs(x: Basic, state: Expr, model: Model) -> Needs:
    count = len(processes.chain_of(x, model).rows)
    return _whole_between(f"the states of {x} are 1 to {count}", 1, state, S(count))


def at_least(least: int, size: Expr, name: str) -> Needs:
    return [Requirement(f"{name} needs a sample of {least} or more", ge(size, least))]


def wholes_in(e: Basic, model: Model) -> set[Symbol]:
    """The samples and chains that appear under their bare names."""
    if isinstance(e, (*STATISTICS, Stationary, Transition)):
        return set()
    if e.is_Symbol:
        return {e} if process_of(e, model) else set()
    return set().union(*(wholes_in(arg, model) for arg in e.args))


def require_members(quantity: Quantity, model: Model) -> None:
    """A sample's bare name is its typical member, except where it would be read as all of it."""
    for x in wholes_in(Tuple(*quantity.operands), model):
        if isinstance(process_of(x, model), Chain):
            raise InputError(f"{x} is a whole chain", help="name its state at some time")
    if isinstance(quantity, Density) and process_of(quantity.subject, model):
        raise NoMethodError("the density of a whole sample is not supported", help="name a member")
    require_partial(quantity.given, model)


def require_partial(given: Iterable[Basic], model: Model) -> None:
    if any(wholes_in(item, model) for item in given):
        raise NoMethodError("conditioning on a whole sample or chain is not supported")


def comparison_needs(relation: Basic, model: Model) -> Needs:
    """X_1 = 0 is a slip, for a chain whose states start at 1."""
    left, right = relation.args
    named = isinstance(relation, Eq) and isinstance(left, Member) and right.is_number
    if named and isinstance(process_of(left.args[0], model), Chain):
        return state_needs(left.args[0], right, model)
    return []


def statistic(name: str, body: Expr, model: Model, rank: Expr = S.One) -> tuple[Expr, Needs]:
    """The sum, product, mean, svar, min, max, order or distinct of an expression in samples."""
    samples = sorted(wholes_in(body, model), key=str)
    found = [process_of(x, model) for x in samples]
    sizes = {process.size for process in found if isinstance(process, Sample)}
    if not found or not all(isinstance(process, Sample) for process in found):
        raise InputError(f"{name} needs a sample", help="declare one: X_1, ..., X_n ~ iid ...")
    if len(sizes) > 1:
        raise InputError(f"the samples {' and '.join(map(str, samples))} differ in size")
    (size,) = sizes
    if name == "order":
        words = f"the ranks in {samples[0]} run from 1 to {size}"
        return OrderStatistic(body, rank, size), _whole_between(words, 1, rank, size)
    if name == "distinct":
        if not body.is_Symbol:
            raise NoMethodError(
                "distinct is supported for a sample itself, not for a function of it"
            )
        return Distinct(body, size), []
    needs = at_least(2 if name == "svar" else 1, size, name)
    if name in ("min", "max"):
        return OrderStatistic(body, S.One if name == "min" else size, size), needs
    if name == "product":
        i = Dummy("i")
        return Product(processes.of_member(body, samples, i), (i, 1, size)), []
    if name == "sum":
        return processes.sample_sum(body, samples, size), []
    build = processes.sample_mean if name == "mean" else processes.sample_variance
    return build(body, samples, size), needs


def over_range(needs: Iterable[Requirement], k: Symbol, lo: Expr, hi: Expr) -> Needs:
    """What it takes for these to be met at each whole k from lo to hi."""
    found = []
    for need in needs:
        varying = margin(need.condition) if need.integer is None else need.integer
        line = coefficients(varying, k, most=1)
        if not varying.has(k):
            found.append(need)
        elif line is None or not line[-1].is_Integer:
            raise NoMethodError(f"only a subscript such as {k.name} + 1 is supported in a sum")
        elif need.integer is not None:
            found.append(replace(need, integer=line[0]))
        else:
            worst = {k: lo if line[-1] > 0 else hi}
            sides = (side.xreplace(worst) for side in need.condition.args)
            found.append(replace(need, condition=need.condition.func(*sides, evaluate=False)))
    return found


def narrowed(model: Model, needs: Iterable[Requirement]) -> Model:
    """The model where these are met. Raises InputError if they cannot be."""
    for need in dict.fromkeys(needs):
        whole, condition = need.integer, need.condition
        if whole is not None:
            if model.is_whole(whole):
                continue
            terms = [term.as_coeff_Mul() for term in Add.make_args(whole)]
            if whole.is_number or model.is_random(whole):
                raise InputError(f"{need.words}, and {whole} is not a whole number")
            loose = [s for _, s in terms if not model.domain.is_integer(s)]
            if not all(c.is_Integer for c, _ in terms) or not all(s.is_Symbol for s in loose):
                raise NoMethodError(f"cannot show that {whole} is a whole number")
            model = model.assume(integers=loose)
        elif not (holds := model.joint_domain([condition]).holds(condition)):
            if holds is False or model.is_random(condition):
                cause = "is false" if holds is False else "can fail"
                raise InputError(f"{need.words}, and {condition} {cause}")
            model = model.assume(condition)
    return model


def with_chain(
    model: Model, x: Symbol, rows: Sequence[Sequence[Expr]], start: Sequence[Expr] | None
) -> tuple[Model, Law]:
    """Declare a chain. Without a start it may begin in any state, with unknown probabilities."""
    if start is None:
        unknowns = [Symbol(f"P({x}_0 = {state})") for state in range(1, len(rows))]
        start = [*unknowns, 1 - Add(*unknowns)]
        model = model.assume(*(gt(p, 0) for p in start))
        model = replace(model, unknowns=model.unknowns.union(unknowns))
    law = processes.markov_chain(x, rows, start)
    return model.declare(law), law


def imbalance(x: Basic, model: Model) -> Expr:
    """The sum of the squares of the net flows between states: 0 just under detailed balance."""
    rows = processes.chain_of(x, model).rows
    share = [Stationary(x, S(state + 1)) for state in range(len(rows))]
    pairs = ((i, j) for i in range(len(rows)) for j in range(i))
    return Add(*((share[j] * rows[j][i] - share[i] * rows[i][j]) ** 2 for i, j in pairs))
