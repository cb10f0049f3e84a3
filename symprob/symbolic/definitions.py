"""A quantity written out as the integrals and sums that define it."""

from __future__ import annotations

from sympy import Add, Basic, Expr

from symprob.algebra.rewriting import rebuilt
from symprob.algebra.work import Split, Work
from symprob.model import quantities as q
from symprob.model.laws import Piece
from symprob.results.errors import NoMethodError
from symprob.symbolic.averages import Averages, observations
from symprob.symbolic.measure import integrands, shown, written_mass
from symprob.symbolic.route import Setting


def defining_integral(expression: Expr, setting: Setting) -> Expr:
    """Raises NoMethodError for what no integral defines, such as a quantile."""
    try:
        return _Writer(setting).written(expression)
    except Split:
        raise NoMethodError("the limits depend on the parameters") from None


class _Writer(Averages):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting.model, Work(setting.domain))

    def normalizer(self, piece: Piece) -> Expr:
        return 1 / shown(written_mass(piece, self.work), self.work)

    def written(self, e: Basic) -> Basic:
        if not e.has(q.Quantity):
            return e
        if not isinstance(e, q.Quantity):
            return rebuilt(e, tuple(map(self.written, e.args)))
        if (definition := e.definition(self.model)) is not None:
            return self.written(definition)
        subjects = q.components(e.subject)
        if isinstance(e, q.Normalizer):
            return self.normalizer(self.model.law_of[subjects[0]].pieces[0])
        if isinstance(e, q.Density) and not e.given and (law := self.own_law(subjects)):
            return self.written_density(law, q.components(e.args[1]))
        within, zeros = observations([self.written(event) for event in e.events], self.model)
        if not isinstance(e, q.Expectation) or zeros or self.model.is_random(e):
            raise NoMethodError("no single integral defines it")
        average = self._integral(self.written(e.subject) * within)
        return average / self._integral(within) if e.events else average

    def _integral(self, h: Expr) -> Expr:
        laws = self.model.ancestry([h])
        weights = {piece: self.weight(piece) for law in laws for piece in law.pieces}
        return Add(
            *(shown(part, self.work) for part in integrands(h, (), laws, weights, self.work))
        )
