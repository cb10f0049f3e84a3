"""Uses structure before integrals: restates a question over fewer, ordinary variables."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from sympy import Add, Basic, Dummy, Max, Min, Mul, Tuple, exp, preorder_traversal

from symprob.algebra.rewriting import substitute
from symprob.algebra.work import Work
from symprob.model.laws import Chain, Sample
from symprob.model.model import Model
from symprob.model.processes import STATISTICS, written_out
from symprob.results.errors import NoMethodError
from symprob.symbolic.averages import Averages
from symprob.symbolic.chains import without_chains
from symprob.symbolic.extremes import law_of_extreme
from symprob.symbolic.samples import without_samples
from symprob.symbolic.sums import law_of_sum

Reduction = Callable[[Work], tuple[Tuple, Model]]

_LARGEST_WRITTEN_OUT = 8  # members of a sample


def reductions(question: Tuple, averaged: bool, model: Model) -> Iterator[Reduction]:
    """Ways to restate (subject, *events), the most promising first.

    If the subject is to be `averaged`, it may be replaced by anything with the same mean.
    """
    if question.has(*STATISTICS):
        yield lambda work: _of_processes(question, averaged, model, work)
        sizes = [
            law.process.size
            for law in model.ancestry([question])
            if isinstance(law.process, Sample)
        ]
        if sizes and all(size.is_Integer and size <= _LARGEST_WRITTEN_OUT for size in sizes):
            parts, separate = written_out(question.args, model)
            if not Tuple(*parts).has(*STATISTICS):
                yield from reductions(Tuple(*parts), averaged, separate)
        return
    if len(model.ancestry([question])) > 1:
        for node in _collapsible(question, averaged, model):
            yield partial(_collapsed, question, node, model)
    yield lambda work: (question, model)


def _of_processes(question: Tuple, averaged: bool, model: Model, work: Work) -> tuple[Tuple, Model]:
    if any(isinstance(law.process, Chain) for law in model.ancestry([question])):
        question, model = without_chains(question, model, work)
    return without_samples(question, averaged, model, work)


def _collapsible(question: Tuple, averaged: bool, model: Model) -> Iterator[Basic]:
    """The first long sum, or extreme, whose own law is all that the question needs of its parts."""
    subject, *events = question
    if averaged:  # moments of sums need no law
        events += [node for node in preorder_traversal(subject) if not _is_algebra(node)]
    for node in (
        n for part in (events if averaged else question) for n in preorder_traversal(part)
    ):
        if not isinstance(node, Add | Min | Max):
            continue
        random = [arg for arg in node.args if model.is_random(arg)]
        laws = model.ancestry(random)
        gaussian = node.is_Add and Averages(model, Work(model.domain)).is_gaussian(random)
        if len(random) < (2 if gaussian else 3):
            continue
        rest = substitute(question, {node: Dummy()})
        if not any(law is other for law in laws for other in model.ancestry([rest])):
            yield node
            return


def _is_algebra(node: Basic) -> bool:
    if node.is_Pow:
        return bool(node.exp.is_Integer and node.exp > 0)
    return node.is_Atom or isinstance(node, Add | Mul | exp)


def _collapsed(question: Tuple, node: Basic, model: Model, work: Work) -> tuple[Tuple, Model]:
    random = [arg for arg in node.args if model.is_random(arg)]
    fixed = [arg for arg in node.args if arg not in random]
    if node.is_Add:
        parts = [Add(*group) for group in Averages(model, work).independent_groups(random)]
        value, law = law_of_sum([(part, 1) for part in parts], model, work)
    else:
        if len(Averages(model, work).independent_groups(random)) < len(random):
            raise NoMethodError("the variables under the extreme are not independent")
        value, law = law_of_extreme(random, isinstance(node, Max), model, work)
    new = (
        value
        if not fixed
        else Add(value, *fixed)
        if node.is_Add
        else node.func(value, *fixed, evaluate=False)
    )
    return substitute(question, {node: new}), replace(model, laws=(*model.laws, law))
