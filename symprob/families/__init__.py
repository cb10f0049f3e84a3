"""The named families, one module each. A new module is found without being listed."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache

from symprob.families.base import Family


@cache
def all_families() -> dict[str, type[Family]]:
    """Every family, by its name."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return {family.__name__: family for family in Family.__subclasses__()}


@cache
def _by_spelling() -> dict[str, type[Family]]:
    return {
        spelling.lower(): family
        for name, family in all_families().items()
        for spelling in (name, *family.aliases)
    }


def find_family(name: str) -> type[Family] | None:
    """The family with this name or alias, whatever its letter case, hyphens and underscores."""
    return _by_spelling().get(name.lower().replace("-", "").replace("_", ""))
