"""Every family against scipy.stats. Each formula is derived with symbols, then given numbers."""

import numpy as np
import pytest
from scipy import stats

import symprob
from symprob.families import all_families


def continuous_bernoulli(lam):
    """For lam < 1/2, an exponential law cut off at 1."""
    rate = np.log((1 - lam) / lam)
    return stats.truncexpon(rate, scale=1 / rate)


def asymmetric_laplace(loc, scale, p):
    return stats.laplace_asymmetric(np.sqrt(p / (1 - p)), loc, scale / np.sqrt(p * (1 - p)))


# The parameters in the order of the notation, and the same law in SciPy.
REFERENCES = {
    "Bernoulli": ((0.3,), stats.bernoulli),
    "Binomial": ((9, 0.3), stats.binom),
    "Poisson": ((3.5,), stats.poisson),
    "BetaBinomial": ((9, 1.5, 2.25), stats.betabinom),
    "DiscreteUniform": ((-2, 7), lambda a, b: stats.randint(a, b + 1)),
    "Geometric": ((0.3,), stats.geom),
    "NegativeBinomial": ((2.5, 0.4), stats.nbinom),
    "Hypergeometric": ((20, 7, 9), stats.hypergeom),
    "Normal": ((-1.5, 2.25), lambda mean, var: stats.norm(mean, np.sqrt(var))),
    "LogNormal": ((0.5, 0.25), lambda mu, var: stats.lognorm(np.sqrt(var), scale=np.exp(mu))),
    "Exponential": ((1.5,), lambda rate: stats.expon(scale=1 / rate)),
    "Gamma": ((2.5, 1.5), lambda shape, rate: stats.gamma(shape, scale=1 / rate)),
    "InverseGamma": ((5.5, 1.5), lambda shape, scale: stats.invgamma(shape, scale=scale)),
    "Uniform": ((-1.5, 2.0), lambda a, b: stats.uniform(a, b - a)),
    "Beta": ((2.5, 1.25), stats.beta),
    "ChiSquared": ((3.5,), stats.chi2),
    "StudentT": ((5.5,), stats.t),
    "F": ((3.5, 9.5), stats.f),
    "Rayleigh": ((1.5,), lambda sigma: stats.rayleigh(scale=sigma)),
    "ContinuousBernoulli": ((0.3,), continuous_bernoulli),
    "Cauchy": ((-0.5, 1.5), stats.cauchy),
    "Laplace": ((-0.5, 1.5), stats.laplace),
    "Logistic": ((-0.5, 1.5), stats.logistic),
    "Gumbel": ((-0.5, 1.5), stats.gumbel_r),
    "AsymmetricLaplace": ((-0.5, 1.5, 0.3), asymmetric_laplace),
    "Pareto": ((1.5, 4.5), lambda xm, alpha: stats.pareto(alpha, scale=xm)),
    "Weibull": ((1.5, 2.5), lambda shape, scale: stats.weibull_min(shape, scale=scale)),
    "InverseGaussian": ((1.5, 2.5), lambda mean, shape: stats.invgauss(mean / shape, scale=shape)),
    "ScaledInvChiSquared": ((9.5, 1.5), lambda nu, s2: stats.invgamma(nu / 2, scale=nu * s2 / 2)),
    "GIG": (
        (0.75, 1.5, 2.5),
        lambda lam, chi, psi: stats.geninvgauss(lam, np.sqrt(chi * psi), scale=np.sqrt(chi / psi)),
    ),
}
# These have no closed form, and must come out as numbers.
NUMERIC_CDF = {"BetaBinomial", "Hypergeometric", "GIG"}
NUMERIC_ENTROPY = {
    *("Binomial", "Poisson", "BetaBinomial", "NegativeBinomial", "Hypergeometric"),
    *("InverseGaussian", "GIG"),
}
families = pytest.mark.parametrize("name", REFERENCES)


def reference(name):
    values, law = REFERENCES[name]
    return law(*values)


def by_formula(question, name, **point):
    at = dict(zip("abc", REFERENCES[name][0], strict=False))
    result = symprob.derive(question, given=f"X ~ {name}({', '.join(at)})")
    assert result.value is not None, result.reason
    return result.evaluate(at | point)


def by_numbers(question, name):
    parameters = ", ".join(map(str, REFERENCES[name][0]))
    result = symprob.derive(question, given=f"X ~ {name}({parameters})")
    return result.estimate.value if result.value is None else result.evaluate({})


def test_every_family_has_a_reference():
    assert REFERENCES.keys() == all_families().keys()


@families
def test_density_and_distribution_function(name):
    law = reference(name)
    x = float(law.ppf(0.6))
    density = law.pmf(x) if all_families()[name].discrete else law.pdf(x)
    assert by_formula("pdf(X, x)", name, x=x) == pytest.approx(density, rel=1e-9)
    cdf = (
        by_numbers(f"cdf(X, {x})", name)
        if name in NUMERIC_CDF
        else by_formula("cdf(X, x)", name, x=x)
    )
    assert cdf == pytest.approx(law.cdf(x), rel=1e-7)


@families
@pytest.mark.parametrize(("question", "moment"), [("E[X]", "m"), ("Var(X)", "v"), ("Skew(X)", "s")])
def test_moments(name, question, moment):
    expected = float(reference(name).stats(moment))
    assert by_formula(question, name) == pytest.approx(expected, rel=1e-8, abs=1e-12, nan_ok=True)


@families
def test_entropy(name):
    found = (by_numbers if name in NUMERIC_ENTROPY else by_formula)("entropy(X)", name)
    assert found == pytest.approx(float(reference(name).entropy()), rel=1e-6)


@families
def test_quantile(name):
    assert by_numbers("quantile(X, 0.77)", name) == pytest.approx(
        reference(name).ppf(0.77), rel=1e-6
    )
