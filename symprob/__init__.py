"""Derive and check probability formulas.

>>> import symprob
>>> result = symprob.derive("mgf(X, t)", given="X ~ Exponential(b)")
>>> result.conditions
t < b

Besides `derive` and `check` there is a function for each family (`Gamma`, `Poisson`) and each
quantity (`E`, `Var`, `mgf`). Every name is loaded when it is first used.
"""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec

TYPE_CHECKING = False  # spares the import of `typing`
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from symprob.api import check as check
    from symprob.api import derive as derive
    from symprob.objects.claims import *  # noqa: F403
    from symprob.objects.joint import *  # noqa: F403
    from symprob.objects.laws import *  # noqa: F403
    from symprob.objects.processes import *  # noqa: F403
    from symprob.objects.quantities import law as law
    from symprob.objects.variables import RandomVariable as RandomVariable
    from symprob.result import Report as Report
    from symprob.result import Result as Result
    from symprob.results.derivation import Outcome as Outcome
    from symprob.results.errors import InputError as InputError
    from symprob.results.errors import LimitError as LimitError
    from symprob.results.errors import NoMethodError as NoMethodError
    from symprob.results.errors import SymprobError as SymprobError
    from symprob.results.findings import Finding as Finding
    from symprob.results.findings import Verdict as Verdict

__version__ = "0.1.0"

_HOMES = {
    "api": ("derive", "check"),
    "result": ("Result", "Report"),
    "results.derivation": ("Outcome",),
    "results.errors": ("SymprobError", "InputError", "NoMethodError", "LimitError"),
    "results.findings": ("Finding", "Verdict"),
}


def __getattr__(name: str) -> Callable[..., Any]:
    found: Any = None
    if home := next((module for module, names in _HOMES.items() if name in names), None):
        found = getattr(import_module(f"{__name__}.{home}"), name)
    elif name == "__all__":
        found = __dir__()
    elif name.isidentifier() and name[0] != "_" and not find_spec(f"{__name__}.{name}"):
        found = _catalogue().get(name)
    if found is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return sorted({*(name for names in _HOMES.values() for name in names), *_catalogue()})


def _catalogue() -> dict[str, Any]:
    from symprob.objects.catalogue import catalogue

    return catalogue()
