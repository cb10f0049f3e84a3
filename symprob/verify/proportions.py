"""Claims of proportionality, brought down to equations."""

from __future__ import annotations

from dataclasses import replace

from sympy import Dummy

from symprob.algebra.domain import Domain
from symprob.algebra.rewriting import substitute
from symprob.model.quantities import Quantity, components
from symprob.results.findings import Verdict
from symprob.results.options import Options
from symprob.symbolic.resolver import point_of
from symprob.verify.claims import Claim, Ruling
from symprob.verify.links import judge_claim


def judge_proportion(claim: Claim, options: Options) -> Ruling:
    """f is in proportion to g when f(x) g(x') = f(x') g(x)."""
    quantities = [*claim.left.atoms(Quantity), *claim.right.atoms(Quantity), *claim.context]
    places = filter(None, (point_of(quantity, claim.model) for quantity in quantities))
    arguments = [p for _, point in places for p in components(point) if p.is_Symbol]
    primed = {x: Dummy(f"{x.name}'") for x in arguments}
    if not primed or 0 in (claim.left, claim.right):
        return Ruling(Verdict.UNDECIDED, "proportionality needs a density, to be in its argument")
    left, right = (substitute(side, primed) for side in (claim.left, claim.right))

    def both(domain: Domain) -> Domain:
        copies = (substitute(c, primed) for c in domain.constraints)
        return domain.given(*copies, integers=[primed[x] for x in primed if x in domain.integers])

    crossed = replace(
        claim,
        left=claim.left * right,
        relation="=",
        right=left * claim.right,
        model=replace(claim.model, domain=both(claim.model.domain)),
        restriction=both(claim.restriction),
        rounding=None,
        texts=("left side, times the right at the primed point", "the other way round"),
        context=(*claim.context, *(substitute(quantity, primed) for quantity in claim.context)),
    )
    ruling = judge_claim(crossed, options)
    region = tuple(c for c in ruling.region if not c.has(*primed.values()))
    message = "their ratio is not constant" if ruling.verdict is Verdict.REFUTED else ruling.message
    return replace(ruling, message=message, region=region, derivation=None)
