"""The grammar of values and conditions, by precedence climbing."""

from __future__ import annotations

from symprob.notation import latex
from symprob.notation.cursor import AND, NOT, OR, RANGE, RELATION, SIDE, SUM, Cursor
from symprob.notation.sizes import DEEPEST_NESTING, too_deep
from symprob.notation.spellings import CLOSERS, CLOSING, RELATIONS
from symprob.notation.tokens import TIGHT, WIDE, Token
from symprob.notation.tree import Node, product_of, spanning, wrapped
from symprob.notation.vocabulary import Vocabulary, is_letter
from symprob.results.errors import InputError, Span

_LEVELS = {"or": OR, "and": AND, "..": RANGE, "side": SIDE, "+": SUM, "-": SUM}
_LEVELS |= dict.fromkeys([*RELATIONS, "in", "not in"], RELATION)
_BRACKETS = {"(": "tuple", "[": "list", "{": "set"}
_STARTS_A_VALUE = frozenset({"name", "number", "√", "...", *CLOSERS, *latex.CONSTRUCTS})
_POSTFIX = {"!": "factorial", "!!": "factorial2"}
_TRIGONOMETRIC = ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth")
_INVERSES = {name: f"a{name}" for name in _TRIGONOMETRIC} | {"Phi": "Phi_inv", "erf": "erfinv"}
_NEED_NO_BRACKETS = frozenset(
    {"log", "ln", "exp", "sqrt", "arcsin", "arccos", "arctan", "det", *_TRIGONOMETRIC}
)


class ExpressionParser(Cursor):
    """Where text such as `1/2x` has two readings, its place is noted in `doubts`. The usual reading
    is taken, or if `greedy` the one in which the operator reaches further."""

    def __init__(self, tokens: list[Token], vocabulary: Vocabulary, greedy: bool = False) -> None:
        super().__init__(tokens)
        self.vocabulary, self.greedy = vocabulary, greedy
        self.doubts: list[Span] = []
        self.depth = 0
        self.in_bars = False
        self.integrals = 0  # those that still wait for their dx

    def expression(self, floor: int = 0) -> Node:
        """An expression whose operators all bind more tightly than `floor`."""
        if self.token.kind == "not" and floor <= NOT:
            start = self._descend().span
            self.take()
            operand = self.expression(NOT)
            left = Node("not", self.since(start), (operand,))
            self.depth -= 1
        else:
            left = self.product()
        while (level := self._level()) > floor:
            if level == SIDE:
                side = self.take()
                left = Node("side", self.since(left.span), (left,), side.text)
                if self.token.kind not in CLOSING:
                    raise self.unexpected("a closing bracket")
                continue
            parts = [left]
            while self._level() == level:
                operator = self.take()
                kind = "not in" if operator.kind == "not" and self.take() else operator.kind
                operand = self.expression(level)
                if level == RELATION:
                    parts.append(Node("operator", operator.span, text=kind))
                parts.append(wrapped("negate", operand) if kind == "-" else operand)
            kinds = {OR: "or", AND: "and", RELATION: "relation", RANGE: "range", SUM: "sum"}
            left = spanning(kinds[level], parts)
        return left

    def _level(self) -> int:
        if self.token.kind == "not" and self.peek().kind == "in":
            return RELATION
        return _LEVELS.get(self.token.kind, 0)

    def _descend(self) -> Token:
        if self.depth > DEEPEST_NESTING:
            raise too_deep(self.token.span)
        self.depth += 1
        return self.token

    def product(self) -> Node:
        minus = self.accept("-")
        factors = [self.factor()]
        while True:
            if self.accept("*"):
                factors.append(self.factor())
            elif self.accept("/"):
                divisor = self.factor()
                if self._touches():
                    divisor = self._reaching(factors[-1].span, divisor)
                factors.append(wrapped("reciprocal", divisor))
            elif self._juxtaposed():
                spaced = self.token.gap != TIGHT
                factors.append(self.factor())
                self._check_juxtaposition(factors[-2], factors[-1], spaced)
            else:
                break
        node = product_of(factors)
        return Node("negate", self.since(minus.span), (node,)) if minus else node

    def _check_juxtaposition(self, left: Node, right: Node, spaced: bool) -> None:
        """Neither `1 1/2`, `2½` nor the words of a sentence are a product."""
        fraction = self.tokens[self.position - 1].span == right.span and right.kind == "product"
        if _is_bare_number(left) and (fraction or _is_bare_number(right)):
            raise InputError("expected an operator between two numbers", right.span)
        for word in (left, right):
            if spaced and word.kind == "name" and not self.vocabulary.is_known(word.text):
                hint = "write * for a product; a comment starts with #"
                raise InputError(f"unknown word `{word.text}`", word.span, hint)

    def _juxtaposed(self) -> bool:
        token = self.token
        if token.kind == "|":
            return not self.in_bars and self.bar_opens()
        if token.kind not in _STARTS_A_VALUE or token.gap == WIDE:
            return False
        return not (self.integrals and latex.at_differential(self))

    def _touches(self) -> bool:
        return self.token.gap == TIGHT and self._juxtaposed()

    def _reaching(self, start: Span, operand: Node) -> Node:
        """Note a doubt. In the greedy reading the operand takes in the factors that touch it."""
        self.doubts.append(start.to(self.token.span))
        factors = [operand]
        while self.greedy and self._touches():
            factors.append(self.factor())
        return product_of(factors)

    def factor(self) -> Node:
        """A value with its signs, powers, factorials and subscripts."""
        start = self._descend().span
        if sign := self.accept("-", "+"):
            node = self.factor()
            node = Node("negate", self.since(start), (node,)) if sign.kind == "-" else node
        else:
            node = self.primary()
            marks = 0
            while self.token.kind in ("^", "!", "!!", "%", "_", "'") or self._at_entry(node):
                if (marks := marks + 1) > DEEPEST_NESTING:
                    raise too_deep(self.token.span)
                node = self._postfix(node)
        self.depth -= 1
        return node

    def _at_entry(self, node: Node) -> bool:
        """Whether a square bracket picks from what it touches, as in inv(S)[1, 2] or E[X][1]."""
        if self.token.kind != "[" or self.token.gap != TIGHT:
            return False
        if node.kind == "name":
            return f"{node.text}_" in self.vocabulary.declared
        closed = self.tokens[self.position - 1].kind in CLOSING
        whole_number = self.peek().text.isdigit() and self.peek(2).kind in ("]", ",")
        return closed and whole_number

    def _in_round_brackets(self) -> bool:
        """Whether the subscript here is (k) or {(k)}."""
        if self.token.kind != "{" or self.peek().kind != "(":
            return self.token.kind == "("
        ahead, depth = 2, 1
        while depth and (kind := self.peek(ahead).kind) != "end":
            ahead, depth = ahead + 1, depth + (kind in CLOSERS) - (kind in CLOSING)
        return self.peek(ahead).kind == "}"

    def _postfix(self, node: Node) -> Node:
        if self.token.kind == "[":
            subscripts = self.arguments()
            return Node("index", self.since(node.span), (node, *subscripts))
        mark = self.take().kind
        if mark == "'":
            return Node("prime", self.since(node.span), (node,))
        if mark == "%":
            return Node("percent", self.since(node.span), (node,))
        if mark == "_":
            brackets = "()" if self._in_round_brackets() else ""
            return spanning("index", [node, self.script()], brackets)
        if mark != "^":
            return Node("call", self.since(node.span), (node,), _POSTFIX[mark])
        if self.token.kind == "{":
            return spanning("power", [node, self.primary()])
        doubtful = self.token.kind == "-" or (node.kind, node.text) == ("name", "e")
        exponent = self.factor()
        bracketed = self.tokens[self.position - 1].kind in CLOSING
        if doubtful and not bracketed and self.token.kind == "name" and self._touches():
            exponent = self._reaching(node.span, exponent)
        return spanning("power", [node, exponent])

    def script(self) -> Node:
        """A subscript, or the limit of a sum or integral: one token, or a bracket."""
        if minus := self.accept("-"):
            self._descend()
            operand = self.script()
            self.depth -= 1
            return Node("negate", self.since(minus.span), (operand,))
        if token := self.accept("name", "number"):
            return Node(token.kind, token.span, text=token.text)
        return self.primary()

    def primary(self) -> Node:
        token = self.token
        kind = token.kind
        if kind == "name":
            return latex.derivative(self) or self._named()
        if kind in _BRACKETS:
            return self._bracketed()
        if kind == "number":
            self.take()
            indicator = self._indicator(token) if token.text == "1" else None
            return indicator or Node("number", token.span, text=token.text)
        if kind in ("|", "abs(", "floor(", "ceil("):
            self.take()
            outer, self.in_bars = self.in_bars, kind == "|"
            inner = self.expression(RANGE)
            self.in_bars = outer
            self.close(token)
            return Node("call", self.since(token.span), (inner,), kind[:-1] or "abs")
        if kind in latex.CONSTRUCTS:
            self._descend()
            node = latex.CONSTRUCTS[kind](self, self.take())
            self.depth -= 1
            return node
        if self.accept("√"):
            self._descend()
            bracketed, operand = self.token.kind in _BRACKETS, self.primary()
            self.depth -= 1
            if not bracketed and self.token.kind == "name" and self._touches():
                operand = self._reaching(token.span, operand)
            return Node("call", self.since(token.span), (operand,), "sqrt")
        if self.accept("?", "...", "otherwise"):
            return Node(kind, token.span)
        raise self.unexpected("a value")

    def _bracketed(self) -> Node:
        after_in = self.position > 0 and self.tokens[self.position - 1].kind in ("in", "not in")
        opener = self.take()
        if opener.kind == "[" and self.accept("]"):
            return Node("list", self.since(opener.span))
        outer, self.in_bars = self.in_bars, False
        items = [self.expression()]
        if infix := self.accept(r"\over", r"\choose"):
            items = [latex.stacked(infix.kind, items[0], self.expression())]
        while self.accept(","):
            items.append(self.expression())
        self.in_bars = outer
        closer = self.close(opener, *((")", "]") if after_in else ()))
        span = self.since(opener.span)
        if len(items) == 1 and opener.kind != "[" and not (after_in and opener.kind == "{"):
            return items[0]._replace(span=span)
        return Node(_BRACKETS[opener.kind], span, tuple(items), opener.kind + closer.kind)

    def _indicator(self, head: Token) -> Node | None:
        """1{X > 0}, I(X > 0) and their subscripted forms."""
        ahead = int(self.token.kind == "_")
        if self.peek(ahead).kind not in _BRACKETS or not self.holds_a_list(ahead):
            return None
        self.accept("_")
        arguments = self.arguments()
        return Node("call", self.since(head.span), arguments, "indicator")

    def _named(self) -> Node:
        head = self.take()
        name, following = head.text, self.token
        if name == "I" and (indicator := self._indicator(head)):
            return indicator
        if self.vocabulary.is_function(name):
            if call := self._applied(head):
                return call
        elif following.kind in _BRACKETS and following.gap == TIGHT and self._looks_called(name):
            arguments = self.arguments()
            if following.kind == "[" and name in self.vocabulary.declared:
                base = Node("name", head.span, text=name)
                return Node("index", self.since(head.span), (base, *arguments))
            return Node("call", self.since(head.span), arguments, name)
        return Node("name", head.span, text=name)

    def _looks_called(self, name: str) -> bool:
        """Whether a name that is no function, before a bracket, was still meant as one."""
        if self.holds_a_list():
            return True
        if self.vocabulary.in_use(name) or name in ("e", "pi", "I"):
            return False
        lone_argument = self.peek(2).kind in CLOSING
        return lone_argument or not is_letter(name) or name in ("gamma", "psi")

    def _applied(self, head: Token) -> Node | None:
        """A function with its arguments, as in log(x), log x and sin^2(x)."""
        name, power = head.text, None
        bare = name in _NEED_NO_BRACKETS or name.startswith("log_")
        if self.token.kind == "^" and (bare or name in ("Phi", "erf", "E", "Gamma")):
            self.take()
            power = self.script()
            if power.kind == "negate" and power.args[0].text == "1" and name in _INVERSES:
                name, power = _INVERSES[name], None
        if self.token.kind in _BRACKETS:
            arguments = self.arguments(name)
        elif bare:
            arguments = (self._bare_argument(head),)
        elif power or name != head.text or name == "E":
            raise self.unexpected(f"a bracket after `{head.text}`")
        else:
            return None
        call = Node("call", self.since(head.span), arguments, name)
        return Node("power", call.span, (call, power)) if power else call

    def _bare_argument(self, head: Token) -> Node:
        factors = [self.factor()]
        doubted = False
        while True:
            divides = self.token.kind == "/"
            operand = self.peek(divides)
            if operand.kind not in ("name", "number") or self.vocabulary.is_function(operand.text):
                break
            if not divides and not self._juxtaposed():
                break
            if divides or operand.gap != TIGHT:
                if not doubted:
                    self.doubts.append(head.span.to(operand.span))
                doubted = True
                if not self.greedy:
                    break
            self.accept("/")
            factors.append(wrapped("reciprocal", self.factor()) if divides else self.factor())
        return product_of(factors)

    def arguments(self, function: str = "") -> tuple[Node, ...]:
        """A bracket of arguments. All that follows a bar becomes one last argument."""
        opener = self.take()
        outer, self.in_bars = self.in_bars, False
        items: list[Node] = []
        while self.token.kind not in CLOSING or items:
            item = self.expression()
            if self.accept(":", "for"):
                item = spanning("pair", [item, self.expression()])
            items.append(item)
            if function == "KL" and self.token.kind == self.peek().kind == "|":
                self.take()
                self.take()
            elif not self.accept(",", ";", "||", "->"):
                break
        if self.accept("|", "mid"):
            items.append(spanning("given", self.listed()))
        self.in_bars = outer
        self.close(opener)
        return tuple(items)

    def listed(self) -> list[Node]:
        items = [self.expression()]
        while self.accept(","):
            items.append(self.expression())
        return items


def _is_bare_number(node: Node) -> bool:
    return node.kind == "number" and node.span.end_column - node.span.column == len(node.text)


def two_readings(span: Span) -> InputError:
    return InputError("this can be read in two ways", span, "add brackets, or a `*`")
