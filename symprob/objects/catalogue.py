"""The names of the object form. A new family or quantity is found without being listed."""

from __future__ import annotations

import builtins
from functools import cache
from typing import Any

from symprob.families import all_families
from symprob.model.quantities import all_quantities
from symprob.objects import claims, joint, laws, processes, quantities
from symprob.objects.variables import RandomVariable


@cache
def catalogue() -> dict[str, Any]:
    return {
        **{name: laws.constructor(family) for name, family in all_families().items()},
        **{name: getattr(m, name) for m in (laws, joint, processes, claims) for name in m.__all__},
        **{
            spelling: quantities.constructor(spelling, kind)
            for spelling, kind in all_quantities().items()
            if not hasattr(builtins, spelling)  # `from symprob import *` must not hide `map`
        },
        "law": quantities.law,
        "RandomVariable": RandomVariable,
    }
