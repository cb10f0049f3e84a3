"""The object form, as far as the statements that it lowers to."""

import pickle
import subprocess
import sys
from fractions import Fraction

import pytest
import sympy
from sympy import Dummy, Eq, Interval, Range, Rational, Symbol, symbols

import symprob as sp
from symprob.families import all_families
from symprob.model.quantities import all_quantities
from symprob.model.statements import Rounding
from symprob.notation.sheets import read_question
from symprob.objects.restoring import restored
from symprob.objects.statements import lower_claims, lower_question
from symprob.results.derivation import Step

a, b, c, k, t, w, x = symbols("a b c k t w x")
G = sp.Gamma(shape=a, rate=b, name="X")


def lowered(question, *conditions):
    return lower_question(question, conditions)[1]


def shape_of(model):
    return [
        (law.variables, piece.weight, piece.density, piece.continuous, piece.discrete, piece.fixed)
        for law in model.laws
        for piece in law.pieces
    ]


@pytest.mark.parametrize(
    ("objects", "ask", "given"),
    [
        (sp.E(G**2, given=c < G), "E[X^2 | X > c]", "X ~ Gamma(a, b)"),
        (sp.mgf(sp.Normal(a, sd=b, name="X"), t), "mgf(X, t)", "X ~ Normal(a, sd=b)"),
        (sp.Var(sp.Poisson(G, name="Y")), "Var(Y)", "X ~ Gamma(a, b)\nY ~ Poisson(X)"),
        (sp.P(sp.Binomial(k, 0.1) > 1), "P(X > 1)", "X ~ Binomial(k, 0.1)"),
        (sp.E(sp.density(2 * t, t, Interval.open(0, 1))), "E[X]", "X ~ density(2x, 0 < x < 1)"),
        (sp.E(sp.from_pmf(k / 6, k, Range(1, 4))), "E[X]", "X ~ pmf(x/6, x in 1..3)"),
        (sp.E(sp.from_cdf(x**2, x, (x > 0) & (x < 1))), "E[X]", "X ~ cdf(x^2, 0 < x < 1)"),
        (sp.E(sp.table({0: 0.25, 2: 0.75})), "E[X]", "X ~ table(0: 1/4, 2: 3/4)"),
        (sp.E(sp.Categorical([w, 1 - w])), "E[X]", "X ~ Categorical([w, 1 - w])"),
        (
            sp.E(sp.Mixture((w, sp.Dirac(0)), (1 - w, sp.Exponential(rate=b)))),
            "E[X]",
            "X ~ Mixture(w: Dirac(0), 1 - w: Exponential(b))",
        ),
    ],
    ids=lambda item: item if isinstance(item, str) else "",
)
def test_objects_and_text_build_the_same_question(objects, ask, given):
    ours, (_, theirs) = lowered(objects), read_question(ask, given)
    canonical = {r: r.canonical for q in (ours, theirs) for r in q.side.expr.atoms(sympy.Rel)}
    assert ours.side.expr.xreplace(canonical) == theirs.side.expr.xreplace(canonical)
    assert shape_of(ours.model) == shape_of(theirs.model)
    assert ours.model.domain.integers == theirs.model.domain.integers
    subject = [ours.side.expr]
    for one, other in ((ours, theirs), (theirs, ours)):
        domain = one.model.joint_domain(subject)
        assert all(map(domain.holds, other.model.joint_domain(subject).constraints))


def test_every_family_and_quantity_has_its_function():
    assert {*all_families(), *all_quantities()} - {"map"} <= set(sp.__all__)
    assert "map" not in sp.__all__
    with pytest.raises(AttributeError):
        _ = sp.Gama


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys; from symprob import cli, derive, check; print({'sympy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda: sp.Normal(0, 4), "var= or sd="),
        (lambda: sp.Gamma(a, b), "rate= or scale="),
        (lambda: sp.Gamma(a), "needs its parameter `rate`"),
        (lambda: sp.Poisson("a + 1"), "is the text"),
        (lambda: sp.Poisson(float("inf")), "real and finite"),
        (lambda: sp.Dirac(float("nan")), "real and finite"),
        (lambda: sp.E("X"), "is the text"),
        (lambda: sp.E(G, given="X > 1"), "is the text"),
        (lambda: sp.density("2*x", x), "is the text"),
        (lambda: sp.P(G == 1), "Eq"),
        (lambda: sp.P(G), "must be a condition"),
        (lambda: sp.E(G > 1), r"P\(event\)"),
        (lambda: sp.E(G, G > 1), "given="),
        (lambda: sp.E(sympy.Function("f")(G)), "does not know"),
        (lambda: sp.Mixture(G, G), "pairs"),
        (lambda: sp.density(x, x, Range(3)), "from_pmf"),
        (lambda: sp.check(Eq(sp.E(G), sp.E(G))), "evaluate=False"),
        (lambda: sp.derive(G), "law"),
        (lambda: lowered(sp.E(G + sp.Poisson(1, name="X"))), "named X"),
        (lambda: lowered(sp.E(G) * Symbol("a", positive=True)), "named a"),
        (lambda: lowered(sp.E(G + G.subs(a, 2))), "two different laws"),
        (lambda: lowered(sp.E(G), G > 1), "not a condition on parameters"),
        (lambda: lowered(sp.E(sp.Poisson(-1))), "rate > 0"),
        (lambda: lowered(sp.E(sp.Poisson(Symbol("m", negative=True)))), "contradicts"),
        (lambda: lowered(sp.E(G ** Symbol("m", even=True))), "even"),
    ],
)
def test_a_slip_gets_an_error_that_names_it(slip, words):
    with pytest.raises(sp.InputError, match=words):
        slip()


def test_two_unnamed_variables_with_one_law_are_two_variables():
    first, second = sp.Normal(0, var=1), sp.Normal(0, var=1)
    question = lowered(sp.Var(first - second + Symbol("X")))
    assert {v.name for v in question.model.law_of} == {"Y", "Z"}


def test_a_variable_keeps_its_law_through_the_cache_pickles_and_rewriting():
    other = sp.Poisson((a + b) ** 2, name="X")
    assert shape_of(lowered(sp.E(G**2)).model) != shape_of(lowered(sp.E(other**2)).model)
    assert pickle.loads(pickle.dumps(G**2)) == G**2
    assert sympy.simplify(sympy.expand(other * (other + 1)) - other**2) == other
    assert lowered(sp.E(G).subs(a, 2)).model.parameters_of(Symbol("X")) == {b}


def test_a_variable_prints_as_its_name_or_else_its_law():
    assert str(sp.E(G * sp.Poisson(a))) in ("E[X*Poisson(rate=a)]", "E[Poisson(rate=a)*X]")
    assert sympy.latex(sp.Poisson(a)) == r"\operatorname{Poisson}\left(\mathrm{rate}=a\right)"


def test_assumptions_of_symbols_become_constraints():
    size, shift = Symbol("m", integer=True, nonnegative=True), Dummy("a", negative=True)
    _, question, callers = lower_question(sp.E((G + shift) ** size), [b > 2])
    domain, ours = question.model.domain, {theirs: s for s, theirs in callers.items()}
    assert ours[shift] != ours[a]
    assert domain.is_negative(ours[shift])
    assert domain.is_positive(b - 2)
    assert domain.integers == {Symbol("m")}
    assert all(s == Symbol(s.name) for s in question.side.expr.free_symbols)


def test_a_kernel_takes_its_kind_and_support_from_its_symbol():
    n = Symbol("n", integer=True, positive=True)
    model = lowered(sp.E(sp.kernel(2**-n, n))).model
    (piece,) = model.laws[0].pieces
    assert (piece.discrete, piece.normalised) == ((Symbol("X"),), False)
    assert piece.region == (Symbol("X") > 0,)
    assert not model.domain.symbols


def test_floats_are_exact_decimals_and_a_lone_one_is_a_rounding():
    (*_, link), _ = lower_claims([Eq(sp.E(0.1 * G), 0.0368)], [])
    assert link.left.expr.subject == Symbol("X") / 10
    assert link.right.expr == Rational(368, 10000)
    assert link.right.rounding == Rounding(Fraction(1, 10000), 3)
    assert link.text[link.span.column - 1 : link.span.end_column - 1] == "= 0.0368"


def test_restoring_keeps_a_condition_that_the_callers_symbol_implies():
    positive = Symbol("a", positive=True)
    step, condition = restored((Step("r", a / b), a > 0), {a: positive})
    assert step.left == positive / b
    assert condition.args == (positive, 0)
