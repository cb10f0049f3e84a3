"""Matrix expressions in the plain notation."""

from __future__ import annotations

from typing import Any

from sympy import Basic, Expr, Mul, Trace
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter


class MatrixPrinter(StrPrinter):
    def parenthesize(self, item: Basic, level: int, strict: bool = False) -> str:
        if isinstance(item, Trace) and item.arg.rows == 1 and item.arg.is_MatMul:
            return f"({self._print(item)})"
        return super().parenthesize(item, level, strict)

    def _print_Mul(self, e: Expr) -> str:
        if len(e.args) == 2 and e.args[0] == -1 and isinstance(e.args[1], Trace):
            return f"-{self._print(e.args[1])}"
        return super()._print_Mul(e)

    def _operand(self, e: Any) -> str:
        compound = e.is_MatAdd or e.is_MatMul or hasattr(e, "exp")
        return f"({self._print(e)})" if compound else self._print(e)

    def _print_MatAdd(self, e: Expr) -> str:
        first, *later = map(self._print, e.args)
        return first + "".join(f" - {t[1:]}" if t.startswith("-") else f" + {t}" for t in later)

    def _print_MatMul(self, e: Expr) -> str:
        scale = Mul(*(factor for factor in e.args if not factor.is_Matrix))
        sign = "-" if scale.is_Mul or scale.is_Number else ""
        sign = sign if scale.could_extract_minus_sign() else ""
        above, below = (-scale if sign else scale).as_numer_denom()
        factors = [] if above == 1 else [self.parenthesize(above, PRECEDENCE["Add"])]
        for matrix in (factor for factor in e.args if factor.is_Matrix):
            bracketed = matrix.is_MatAdd or matrix.is_MatMul
            factors.append(self._operand(matrix) if bracketed else self._print(matrix))
        divisor = "" if below == 1 else f"/{self.parenthesize(below, PRECEDENCE['Mul'])}"
        return sign + "*".join(factors) + divisor

    def _print_Transpose(self, e: Expr) -> str:
        return f"{self._operand(e.arg)}'"

    def _print_MatPow(self, e: Expr) -> str:
        return f"{self._operand(e.base)}^{self._print(e.exp)}"

    _print_Inverse = _print_MatPow

    def _print_Identity(self, e: Expr) -> str:
        return f"I_{e.rows}" if e.rows.is_Atom else "I"

    def _print_ZeroMatrix(self, e: Expr) -> str:
        return "0"

    def _print_Trace(self, e: Expr) -> str:
        if e.arg.rows == 1:
            return self._operand(e.arg) if e.arg.is_MatAdd else self._print(e.arg)
        return self._over_components("sum", e.arg) or f"trace({self._print(e.arg)})"

    def _print_Determinant(self, e: Expr) -> str:
        return self._over_components("product", e.arg) or f"det({self._print(e.arg)})"

    def _over_components(self, name: str, matrix: Expr) -> str:
        if type(matrix).__name__ != "Diagonal":
            return ""
        return f"{name}({self._print(matrix.args[0])}, i, 1, {self._print(matrix.rows)})"
