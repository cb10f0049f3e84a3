import numpy as np
from sympy import Expr, besselk, exp, oo, sqrt

from symprob.families.base import Array, Family, Generator, positive, real


class GIG(Family):
    """The generalised inverse Gaussian law, with kernel x^(lam - 1) exp(-(chi/x + psi x)/2)."""

    aliases = ("GeneralizedInverseGaussian", "GeneralisedInverseGaussian")
    lam = real("lambda")
    chi = positive()
    psi = positive()

    def support(self) -> tuple[Expr | int, Expr | int]:
        return 0, oo

    def density(self, x: Expr) -> Expr:
        lam, chi, psi = self.lam, self.chi, self.psi
        constant = (psi / chi) ** (lam / 2) / (2 * besselk(lam, sqrt(chi * psi)))
        return constant * x ** (lam - 1) * exp(-(chi / x + psi * x) / 2)

    @staticmethod
    def sample(rng: Generator, size: int, lam: Array, chi: Array, psi: Array) -> Array:
        from scipy.stats import geninvgauss

        standard = geninvgauss.rvs(lam, np.sqrt(chi * psi), size=size, random_state=rng)
        return np.sqrt(chi / psi) * standard
