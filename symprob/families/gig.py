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
        """By rejection: the log of the standard law has the concave log density below."""
        order, omega = (np.broadcast_to(a, size) for a in (lam, np.sqrt(chi * psi)))
        peak = np.arcsinh(order / omega)

        def height(step: Array, at: Array) -> Array:
            rise = 2 * np.sinh(peak[at] + step / 2) * np.sinh(step / 2)
            return order[at] * step - omega[at] * rise

        # The envelope is flat until the height has fallen by 1 or more, and follows a chord beyond.
        waiting, sides = np.arange(size), np.array([[-1.0], [1.0]])
        reach = sides * np.minimum(1.0, (order**2 + omega**2) ** -0.25)
        while (short := height(reach, waiting) > -1).any():
            reach = np.where(short, 1.5 * reach, reach)
        fall, steps = -height(reach, waiting), np.full(size, np.nan)
        waiting = waiting[np.isfinite(fall).all(axis=0)]
        while count := len(waiting):
            ends, drop = reach[:, waiting], fall[:, waiting]
            areas = np.vstack([abs(ends) * np.exp(-drop) / drop, ends[1] - ends[0]]).cumsum(axis=0)
            part = (rng.random(count) * areas[2] > areas[:2]).sum(axis=0)
            end, lost = (np.where(part == 0, left, right) for left, right in (ends, drop))
            beyond = rng.exponential(size=count)
            step = np.where(part == 2, rng.uniform(*ends), end * (1 + beyond / lost))
            envelope = np.where(part == 2, 0.0, -lost - beyond)
            accepted = envelope - rng.exponential(size=count) < height(step, waiting)
            steps[waiting[accepted]], waiting = step[accepted], waiting[~accepted]
        return np.asarray(np.sqrt(chi / psi) * np.exp(peak + steps))
