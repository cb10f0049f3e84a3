"""The plain, LaTeX and Unicode spellings of each token."""

from __future__ import annotations


def _by_spelling(table: dict[str, str]) -> dict[str, str]:
    return {spelling: token for token, spellings in table.items() for spelling in spellings.split()}


OPERATORS = _by_spelling(
    {
        "+": "+",
        "-": "- − – ‐ ‑",
        "*": r"* × · ⋅ ∙ ∗ \cdot \times \ast",
        "/": r"/ ÷ ⁄ ∕ \div",
        "^": "^ **",
        "_": "_",
        "'": "' ′",
        "!": "!",
        "!!": "!! ‼",
        "%": r"% \% percent",
        "=": r"= == ≡ \equiv",
        "!=": r"!= ≠ \ne \neq",
        "<": r"< \lt",
        "<=": r"<= ≤ ⩽ ≦ \le \leq \leqslant",
        ">": r"> \gt",
        ">=": r">= ≥ ⩾ ≧ \ge \geq \geqslant",
        "propto": r"propto ∝ \propto",
        "approx": r"approx ≈ ≃ ~= \approx \simeq",
        "~": r"~ ∼ ˜ \sim",
        ":=": r":= ≔ ≜ \coloneqq \triangleq",
        "in": r"in ∈ \in",
        "not in": r"∉ \notin",
        "perp": r"⊥ ⟂ ⫫ \perp \indep",
        "and": r"and & && ∧ ∩ \land \wedge \cap",
        "or": r"or ∨ ∪ \lor \vee \cup",
        "not": r"not ¬ \neg \lnot \not",
        "for": r"for if when where ∀ \forall",
        "otherwise": "otherwise else elsewhere",
        "iid": "iid i.i.d.",
        "(": "(",
        ")": ")",
        "[": r"[ \lbrack",
        "]": r"] \rbrack",
        "{": r"{ \{ \lbrace",
        "}": r"} \} \rbrace",
        "|": r"| \vert",
        "mid": r"∣ \mid \middle| \given",
        "||": r"‖ ∥ \| \Vert \parallel",
        "abs(": r"\lvert \left| \left\vert \bigl| \Bigl|",
        "abs)": r"\rvert \right| \right\vert \bigr| \Bigr|",
        "floor(": r"⌊ \lfloor",
        "floor)": r"⌋ \rfloor",
        "ceil(": r"⌈ \lceil",
        "ceil)": r"⌉ \rceil",
        "cases(": r"\begin{cases} \begin{dcases}",
        "cases)": r"\end{cases} \end{dcases}",
        "matrix(": r"\begin{pmatrix} \begin{bmatrix}",
        "matrix)": r"\end{pmatrix} \end{bmatrix}",
        ",": ",",
        ":": r": \colon",
        ";": ";",
        "\\\\": "\\\\",
        "?": "?",
        ".": ".",
        "..": "..",
        "...": r"... … ⋯ \ldots \dots \cdots \dotsc",
        "->": r"-> → \to \rightarrow",
        "down to": r"↓ \downarrow \searrow",
        "up to": r"↑ \uparrow \nearrow",
        r"\frac": r"\frac \dfrac \tfrac \cfrac",
        r"\binom": r"\binom \dbinom \tbinom",
        r"\over": r"\over",
        r"\choose": r"\choose choose",
        r"\sqrt": r"\sqrt",
        "√": "√",
        r"\int": r"\int ∫",
        r"\sum": r"\sum ∑",
        r"\prod": r"\prod ∏",
        r"\lim": r"\lim lim",
        r"\bar": r"\bar \overline",
    }
)

CLOSERS = {"(": ")", "[": "]", "{": "}"} | {
    f"{name}(": f"{name})" for name in ("abs", "floor", "ceil", "cases", "matrix")
}
CLOSING = frozenset(CLOSERS.values())
RELATIONS = frozenset({"=", "!=", "<", "<=", ">", ">=", "propto", "approx"})
WRITTEN = ("density", "pdf", "pmf", "kernel", "cdf")  # the laws that are given by a formula

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "sigma tau upsilon phi chi psi omega"
)
_LETTERS = dict(zip("αβγδεζηθικλμνξοπρστυφχψω", _GREEK_NAMES.split(), strict=True))
_LETTERS |= {letter.upper(): name.title() for letter, name in _LETTERS.items()}
GREEK = frozenset(_LETTERS.values())

_FUNCTION_COMMANDS = (
    "exp log ln min max sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan det Pr "
    "E P Var Cov Corr erf erfc sgn"
)
NAMES = (
    _LETTERS
    | {f"\\{name}": name for name in (*GREEK, *_FUNCTION_COMMANDS.split())}
    | {f"\\var{name}": name for name in ("epsilon", "theta", "phi", "rho")}
    | _by_spelling(
        {
            "oo": r"∞ \infty inf infinity Infinity",
            "undefined": "nan NaN",
            "d": r"∂ \partial",
            "l": r"\ell",
            "B": "Β",
            "T": r"\top \intercal ⊤",
            "c": r"\complement ∁",
            "re": r"\Re",
            "im": r"\Im",
        }
    )
)

_LAYOUT_COMMANDS = (
    r"\left \right \left. \right. \middle \big \Big \bigg \Bigg \bigl \bigr \Bigl \Bigr \biggl "
    r"\biggr \Biggl \Biggr \displaystyle \textstyle \limits \nolimits \nonumber \notag \boxed "
    r"\rm \mathrm \mathbf \mathbb \mathcal \boldsymbol \bm \text \! $ \[ \] \( \)"
)
LAYOUT = frozenset(_LAYOUT_COMMANDS.split())
