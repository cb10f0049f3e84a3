"""From the model's plain symbols back to the caller's own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from sympy import Basic, Rel, Symbol


def restored(item: Any, callers: Mapping[Symbol, Basic]) -> Any:
    """A result, or any part of one, with the caller's symbols for its parameters.

    Random variables stay plain symbols: in a step they are also variables of integration.
    """
    changed = {ours: s for ours, s in callers.items() if isinstance(s, Symbol) and s != ours}
    return _replaced(item, changed) if changed else item


def _replaced(item: Any, symbols: Mapping[Symbol, Symbol]) -> Any:
    if isinstance(item, Rel):  # a positive symbol would erase p > 0
        return item.func(*_replaced(item.args, symbols), evaluate=False)
    if isinstance(item, Basic):
        return item.xreplace(symbols)
    if isinstance(item, tuple | frozenset):
        return type(item)(_replaced(part, symbols) for part in item)
    if isinstance(item, dict):
        return dict(_replaced(pair, symbols) for pair in item.items())
    if is_dataclass(item) and not isinstance(item, type):
        parts = {field.name: getattr(item, field.name) for field in fields(item)}
        return replace(item, **_replaced(parts, symbols))
    return item
