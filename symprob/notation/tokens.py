"""A line of text as tokens, each under its one canonical spelling."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from symprob.notation.spellings import LAYOUT, NAMES, OPERATORS
from symprob.results.errors import Span

TIGHT, SPACED, WIDE = 0, 1, 2


class Token(NamedTuple):
    """`kind` is name, number, side, label, bad or end, or else the canonical operator."""

    kind: str
    text: str
    span: Span
    gap: int = SPACED  # what separates it from the token before


_FONTS = r"text(?:rm|it|bf|normal)?|mbox|operatorname\*?|math(?:rm|bb|bbm|cal|bf|sf|it|scr|ds)"
_RELATION_AHEAD = r"[=<>≤≥≈∝≠~]|!=|:=|\\(?:[lg]eq?|neq?|approx|propto|sim|equiv)(?![A-Za-z])"
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵀᶜᵃᵇᵏᵐᵖʳˢᵗˣʸ", "₀₁₂₃₄₅₆₇₈₉₊₋₍₎ₐᵢⱼₖₘₙₚₜₓ"
_TOKEN = re.compile(
    rf"""
      (?P<space>[\s\u200b\u2060\ufeff]+ | \\[,;:\ ] | &(?=\s*(?:{_RELATION_AHEAD})) | (?<=[=<>])&
        | \\(?:begin|end)\{{(?:align|aligned|equation|split|gather|gathered)\*?\}}
        | \\(?:label|tag|hspace)\{{[^{{}}]*\}} | (?:np|numpy|math|sympy)\.(?=[a-z]))
    | (?P<wide>\\q?quad(?![A-Za-z]))
    | (?P<comment>\#.*)
    | (?P<choose>(?P<size>[0-9]+)C(?P<chosen>[0-9]+))
    | (?P<number>(?:[0-9]+(?:\.[0-9]+)? | \.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    | (?P<iid>\\(?:overset|stackrel)\{{(?:\\[a-z]+[{{\ ])?i\.?i\.?d\.?\}}?\}}\{{?\\sim\}}?)
    | (?P<font>\\(?:{_FONTS})\s*\{{(?P<words>[^{{}}\\]*)\}})
    | (?P<hat>\\(?:wide)?hat\s*(?:\{{\\?(?P<braced>[A-Za-z]+)\}} | \\?(?P<bare>[A-Za-z]+)))
    | (?P<barred>[A-Za-z][\u0304\u0305] | [ȲĀ])
    | (?P<side>\^\{{[-+]\}} | (?:\^?[-+−]|[⁺⁻])(?=\s*[)}}]))
    | (?P<raised>[{_RAISED}]+) | (?P<lowered>[{_LOWERED}]+)
    | (?P<word>i\.i\.d\. | [A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)*)
    | (?P<sign>\\(?:begin|end)\{{[a-z]+\}} | \\(?:left|right)(?:[|.]|\\vert)
        | \\(?:middle|[bB]ig[lr])\| | \\[A-Za-z]+ | \\. | \.\.\.? | \*\* | [<>=:~]= | -> | &&
        | (?<=\s)!= | !=(?!\s) | !!(?!=) | .)
    """,
    re.VERBOSE | re.DOTALL,
)
# Before a claim, [a-b] could be a factor; before a question it is a label.
_LABEL = re.compile(r"\s*\[(\w\w+|\w+(?:[-. ]\w+)*(?=\][^#]*\?))\]\s+(?=[\w\\($])")


def tokenize(text: str, line: int = 1, start: int = 0) -> list[Token]:
    """The tokens of a line from offset `start`. What is no token is kept, with the kind "bad"."""
    tokens, gap = [], SPACED
    if label := _LABEL.match(text, start):
        span = Span(line, label.start(1), line, label.end(1) + 2)
        tokens.append(Token("label", label[1], span))
        start = label.end()
    for match in _TOKEN.finditer(text, start):
        group = match.lastgroup
        if group in ("space", "wide", "comment"):
            gap = max(gap, WIDE if group == "wide" else SPACED)
            continue
        span = Span(line, match.start() + 1, line, match.end() + 1)
        for kind, spelling in _meaning(match):
            tokens.append(Token(kind, spelling, span, gap))
            gap = TIGHT
    return _with_subscripts(tokens) if any(t.kind == "_" for t in tokens) else tokens


def _meaning(match: re.Match[str]) -> Iterator[tuple[str, str]]:
    group, text = match.lastgroup, match[0]
    if group == "number":
        yield "number", text.replace("−", "-")
    elif group == "side":
        yield "side", "+" if "+" in text or "⁺" in text else "-"
    elif group == "hat":
        yield "name", f"{match['braced'] or match['bare']}_hat"
    elif group == "barred":
        yield from _spelled(rf"\bar{{{unicodedata.normalize('NFD', text)[0]}}}")
    elif group == "font":
        yield from _spelled(match["words"])
    elif group == "iid":
        yield from _spelled("~ iid")
    elif group == "choose":
        yield from _spelled(f"binomial({match['size']}, {match['chosen']})")
    elif group in ("raised", "lowered"):
        yield from _spelled("^{" if group == "raised" else "_{")
        yield from _spelled(unicodedata.normalize("NFKC", text))
        yield "}", "}"
    elif text in "ΣΠ" and match.string.startswith("_{", match.end()):
        yield from _spelled("∑" if text == "Σ" else "∏")
    elif text in OPERATORS:
        yield OPERATORS[text], text
    elif group == "word" or text in NAMES:
        yield "name", NAMES.get(text, text)
    elif text not in LAYOUT:
        plain = unicodedata.normalize("NFKC", text)  # of ½, µ, or a letter in another font
        if plain == text or not plain.strip() or "#" in plain:
            yield "bad", text
        else:
            yield from _spelled(f"({plain})" if "⁄" in plain else plain)


def _spelled(text: str) -> Iterator[tuple[str, str]]:
    for match in _TOKEN.finditer(text):
        if match.lastgroup not in ("space", "comment"):
            yield from _meaning(match)


def _with_subscripts(tokens: list[Token]) -> list[Token]:
    """Make a simple subscript part of its name, also from beyond a power, as in σ²_W."""
    joined: list[Token] = []
    at = 0
    while at < len(tokens):
        token = tokens[at]
        at += 1
        power = _script(tokens, at, "^") if token.kind == "name" else []
        subscript = _script(tokens, at + len(power), "_") if token.kind == "name" else []
        if subscript:
            name = f"{token.text}_{subscript[len(subscript) // 2].text}"
            end = subscript[-1].span
            joined.append(token._replace(text=name, span=token.span.to(end)))
            joined += [part._replace(span=part.span.to(end)) for part in power]
            at += len(power) + len(subscript)
        else:
            joined.append(token)
    return joined


def _script(tokens: list[Token], at: int, mark: str) -> list[Token]:
    """The mark and the one name or number after it, with any braces; else nothing."""
    kinds = [token.kind for token in tokens[at : at + 4]]
    for atom in ("name", "number"):
        for shape in ([mark, atom], [mark, "{", atom, "}"]):
            if kinds[: len(shape)] == shape:
                return tokens[at : at + len(shape)]
    return []
