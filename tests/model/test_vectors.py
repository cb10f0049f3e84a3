"""Each construction against SciPy: by its density where it has one, and by its moments."""

import numpy as np
import pytest
from scipy import stats
from sympy import Matrix, Rational, S, lambdify, symbols

from symprob.model.model import Model
from symprob.model.vectors import Dirichlet, Multinomial, MultivariateNormal, Wishart, symmetric
from symprob.results.errors import InputError

COV = [[4, 2, -1], [2, 3, 1], [-1, 1, 5]]
MEAN = [1, -2, 0]
ALPHA = [2, Rational(1, 2), 3, Rational(3, 2)]
CHANCES = [Rational(1, 2), Rational(1, 5), Rational(3, 10)]
DRAWS = 200_000

NORMAL = MultivariateNormal(S(MEAN), Matrix(COV).tolist())
MULTINOMIAL = Multinomial(S(7), CHANCES)
DIRICHLET = Dirichlet(S(ALPHA))


def floats(values):
    return np.array(values, dtype=float)


def variables(family):
    return symbols(f"x:{len(family.subscripts())}")


def density(laws, point):
    """The product of the conditional densities, or 0 where the point is impossible."""
    total = 1.0
    for (piece,) in (law.pieces for law in laws):
        inside = all(condition.subs(point) for condition in piece.region)
        if not inside or any(point[x] != value.subs(point) for x, value in piece.fixed):
            return 0.0
        total *= float(piece.density.subs(point))
    return total


def draws(family):
    """Each variable in turn, from the sampler of its conditional law."""
    rng, drawn, xs = np.random.default_rng(0), {}, variables(family)

    def value(e):
        return lambdify(list(drawn), e)(*drawn.values())

    for law in family.laws(xs):
        (piece,), (x,) = law.pieces, law.variables
        if piece.family:
            drawn[x] = piece.family.sample(
                rng, DRAWS, *map(value, piece.family.parameters.values())
            )
        else:
            drawn[x] = value(piece.fixed[0][1])
    return np.array([drawn[x] for x in xs])


def assert_moments(sample, mean, var):
    error = np.sqrt(var / DRAWS)
    assert np.all(abs(sample.mean(axis=-1) - mean) < 5 * error)
    assert sample.var(axis=-1) == pytest.approx(var, rel=0.04)


@pytest.mark.parametrize("form", ["laws", "joint"])
@pytest.mark.parametrize(
    ("family", "reference", "points"),
    [
        (NORMAL, stats.multivariate_normal(MEAN, COV).pdf, [(0, 0, 0), (3, -1, 2), (-2, 1, 4)]),
        (
            MULTINOMIAL,
            stats.multinomial(7, floats(CHANCES)).pmf,
            [(3, 1, 3), (7, 0, 0), (0, 2, 5), (3, 1, 2), (5, 3, -1)],
        ),
    ],
)
def test_densities(family, reference, points, form):
    xs = variables(family)
    laws = family.laws(xs) if form == "laws" else [family.joint(xs)]
    for point in points:
        found = density(laws, dict(zip(xs, S(point), strict=True)))
        assert found == pytest.approx(reference(point), rel=1e-12)


def test_the_dirichlet_density():
    xs, point = variables(DIRICHLET), [Rational(k, 10) for k in (1, 2, 3, 4)]
    found = density([DIRICHLET.joint(xs)], dict(zip(xs, point, strict=True)))
    assert found == pytest.approx(stats.dirichlet(floats(ALPHA)).pdf(floats(point)), rel=1e-12)


@pytest.mark.parametrize(
    ("family", "mean", "cov"),
    [
        (NORMAL, MEAN, COV),
        (MULTINOMIAL, 7 * floats(CHANCES), stats.multinomial(7, floats(CHANCES)).cov()),
        (DIRICHLET, stats.dirichlet.mean(floats(ALPHA)), stats.dirichlet.cov(floats(ALPHA))),
    ],
)
def test_moments(family, mean, cov):
    sample, deviations = draws(family), np.sqrt(np.diag(cov))
    assert_moments(sample, floats(mean), deviations**2)
    assert np.corrcoef(sample) == pytest.approx(cov / np.outer(deviations, deviations), abs=0.01)


def test_wishart_moments_and_entropy():
    reference = stats.wishart(5.5, COV)
    sample = np.array(symmetric(list(draws(Wishart(Rational(11, 2), Matrix(COV).tolist()))), 3))
    assert_moments(sample, reference.mean(), reference.var())
    surprise = -reference.logpdf(sample[:, :, :5000])
    assert abs(surprise.mean() - reference.entropy()) < 5 * surprise.std() / np.sqrt(5000)


def declared(family):
    model = Model()
    for law in family.laws(variables(family)):
        model = model.declare(law)
    return model


def test_a_symbolic_covariance_matrix_is_assumed_to_be_one():
    s, t, rho = symbols("s t rho")
    family = MultivariateNormal(S([0, 0]), [[s**2, rho * s * t], [rho * s * t, t**2]])
    assert set(declared(family).domain.constraints) == {s > 0, t > 0, 1 - rho**2 > 0}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([[1, 2], [2, 1]], r"positive definite.*\[2, 2\]"),
        ([[1, 1], [1, 1]], r"positive definite.*\[2, 2\]"),
        ([[-1, 0], [0, -1]], r"entry \[1, 1\] must be positive"),
        ([[2, 1], [0, 2]], r"entry \[2, 1\] .* must equal \[1, 2\]"),
        ([[1, 0, 0], [0, 1, 0]], "2 rows of 2 entries"),
    ],
)
def test_a_bad_covariance_matrix_names_its_entry(rows, words):
    with pytest.raises(InputError, match=words):
        declared(MultivariateNormal(S([0, 0]), Matrix(rows).tolist()))
