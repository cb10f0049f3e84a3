import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symprob.model.statements import Link, Unread
from symprob.notation.sheets import read_sheet
from symprob.notation.spellings import NAMES, OPERATORS
from symprob.results.errors import InputError, NoMethodError


def only_error(text):
    (error,) = (s.error for s in read_sheet(text) if isinstance(s, Unread))
    return error


@pytest.mark.parametrize(
    ("line", "underlined", "words"),
    [
        ("E[X] = (1 + a", "(", "never closed"),
        ("E[X] = 1 + a)", ")", "closes nothing"),
        ("E[X] = 1 @ 2", "@", "unknown character"),
        (r"E[X] = \fraq{1}{a}", r"\fraq", "unknown command"),
        ("E[X] = 1 1/2", "1", "between two numbers"),
        ("E[X] = 2½", "½", "between two numbers"),
        ("E[X] = about 2", "about", "unknown word"),
        ("E[X] = sqr(2)", "sqr(2)", "did you mean `sqrt`"),
        ("E[X] = gamma(a + 1)", "gamma(a + 1)", "did you mean `Gamma`"),
        ("E[X] = B(a)", "B(a)", "takes 2 arguments"),
        ("E[X] = 1/(2 - 2)", "(2 - 2)", "division by zero"),
        ("E[X] = Gamma(0)", "Gamma(0)", "no value"),
        ("E[X] = 1/2a + 1/3a", "1/2a", "two ways"),
        ("E[X] = 1 for a < 0", "a < 0", "contradict"),
        ("E[Y] = 0", "Y", "not a declared random variable"),
        ("E[x^2] = 0", "x", "did you mean `X`"),
        ("E[X | Y = 1] = 0", "Y", "not a declared random variable"),
        ("P(X) = 1", "X", "expected an event"),
        ("E[X]", "E[X]", "neither a claim nor a question"),
        ("= 2", "= 2", "no chain above"),
        ("Y = X^2", "Y", "Y := "),
        ("Y := Y + 1", "Y + 1", "itself"),
        ("a := 2", "a", "already in use"),
        ("asume b > 0", "asume", "did you mean `assume`"),
        ("assume b > 0, b < 0", "b < 0", "contradict"),
        ("Y ~ Gama(1, 2)", "Gama", "did you mean `Gamma`"),
        ("Y ~ Normal(0, -1)", "Normal(0, -1)", "needs var > 0"),
        ("Y ~ Normal(0, sdev=1)", "sdev=1", "no parameter"),
        ("Y ~ Exp(1/2a)", "1/2a", "two ways"),
        ("Y, Z ~ Exp(1)", "Exp(1)", "iid"),
        ("Y ~ density(2t, 0 < t < 1)", "density(2t, 0 < t < 1)", "does not mention y"),
        ("Y ~ table(0: 1/2, 1: 1/3)", "table(0: 1/2, 1: 1/3)", "add up to 1"),
        ("a ~ Exp(1)", "a", "already in use"),
    ],
)
def test_an_error_names_its_place_and_cause(line, underlined, words):
    error = only_error(f"X ~ Exp(a)\n{line}")
    assert isinstance(error, InputError)
    assert error.span.line == 2
    assert line[error.span.column - 1 : error.span.end_column - 1] == underlined
    assert words in str(error)


DOUBLING = "; ".join(f"f_{n + 1}(x) := f_{n}(f_{n}(x))" for n in range(30))


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"0 = {value}"
            for value in [
                "9^9^9",
                "(2x)^(10^9)",
                "sqrt(2)^(10^9)",
                "2^(10^9 + x)",
                "exp(10^9*log(9))",
                "pi^pi^pi^pi^pi",
                "floor(exp(10^9))",
                "12^0.999999999",
                "sqrt(10^9999 + 1)",
                "(10^9)!",
                "(10^9)!!",
                "Gamma(10^9)",
                "Gamma(1/2 - 10^9)",
                "B(10^9, 10^9)",
                "binomial(10^9, 10^8)",
                "binomial(1/2, 10^9)",
                "harmonic(10^9)",
                "zeta(10^9)",
                "lowergamma(10^9, x)",
                "1e999999999",
                "1e-999999999",
                "10^99999*" * 100 + "1",
                "(" * 101 + "x" + ")" * 101,
                "(" * 5000,
                "-" * 5000 + "x",
                "x" + "^x" * 5000,
                "x" + "! " * 5000,
                r"\sqrt" * 2000 + " x",
                "1+" * 10_001 + "1",
            ]
        ),
        "X ~ Gamma(10^9, 1)",
        "X ~ Pareto(3, 10^9)",
        "g(x) := x^x^x; 0 = g(9)",
        "a := 10^60000; b := a*a",
        f"f_0(x) := x + sin(x); {DOUBLING}",
        "\n".join(f"a_{n + 1} := a_{n} + sin(a_{n})" for n in range(40)),
        "\n".join(f"a_{n + 1} := sin(a_{n})" for n in range(300)),
    ],
    ids=lambda text: text[:30],
)
def test_input_past_a_limit_is_refused(text):
    error = next(s.error for s in read_sheet(text) if isinstance(s, Unread))
    assert isinstance(error, InputError)
    assert any(words in error.message for words in ("limit", "at most", "up to", "more than"))


@pytest.mark.parametrize(
    "value",
    [
        "(" * 100 + "x" + ")" * 100,
        "sin(" * 100 + "x" + ")" * 100,
        "10^99999",
        "1" * 10_000,
        "20000!",
        "binomial(10^9, 3)",
        "exp(-10^9)",
        "x^(10^9)",
        "0.95^0.125",
    ],
    ids=lambda text: text[:20],
)
def test_input_within_the_limits_is_read(value):
    assert [type(s) for s in read_sheet(f"0 = {value}")] == [Link]


@pytest.mark.parametrize(
    ("bad", "dependent"),
    [
        ("Y ~ Gama(a, 1)", "E[Y] = a"),
        ("Y ~ Gama(a, 1)", "abs(a) = a"),
        ("Y ~ Gamma(a, 1", "Z := 2Y"),
        ("Y Gamma(a, 1)", "abs(a) = a"),
        ("Y = Gamma(a, 1)", "abs(a) = a"),
        ("Y := (X", "Y ~ Exp(1)"),
        ("g(x) := (x", "g(2) = 2"),
        ("assume m > (0", "P(W > 0) > 1/2"),
        ("assume m > (0", "V > W"),
        ("assume m > (0", "c > 0"),
        ("assume m > 1, m < 0", "m = 7"),
        ("assume n > 0, p > (", "np > 0"),
        ("asume a > 0", "abs(a) = a"),
        ("E[X = 1; assume a > 0", "abs(a) = a"),
        ("assume W > 0", "E[W] > 0"),
        ("assume " + "a > 0, " * 3000 + "z > 0", "abs(z) = z"),
        ("Y_1, ..., Y_n ~ iid Exp(-1)", "E[Y_2] = 1"),
        ("Y ~ Dirichlet([1, 0])", "E[Y_2] = 1"),
        ("Y ~ MarkovChain([[1, 1], [0, 1]])", "E[Y_2] = 1"),
        ("events A, B, 2", "P(A) <= 1"),
        ("events A, B; assume P(A) <= P(B); assume P(A) = (1", "P(B) = 1"),
    ],
    ids=lambda text: text[:25],
)
def test_only_what_depends_on_a_bad_line_is_lost(bad, dependent):
    model = "X ~ Exp(r); W ~ Normal(m, 1); V := W + m; assume c > m"
    *_, failed, lost, kept = read_sheet(f"{model}\n{bad}\n{dependent}\nE[X] = 1/r")
    assert (type(failed), type(lost.error)) == (Unread, NoMethodError)
    assert lost.error.message == "depends on line 2, which could not be read"
    assert isinstance(kept, Link) == (len(bad) < 20_000)


@pytest.mark.parametrize("bad", ["E[X] = (r", "X ~ Gama(1, r)", "r^2 = 9^9^9", "2X ~ Exp(r"])
def test_a_bad_claim_takes_nothing_with_it(bad):
    assert isinstance(list(read_sheet(f"X ~ Exp(r)\n{bad}\nE[X] = 1/r"))[-1], Link)


@pytest.mark.parametrize(
    ("second", "kinds"),
    [("= (2", [Link, Unread, Unread, Link]), ("= (2 for t < 1", [Unread] * 4)],
)
def test_a_bad_line_in_a_chain(second, kinds):
    _, *links = read_sheet(f"X ~ Exp(1)\nE[X] = 1\n{second}\n= 3\n= 4")
    assert [type(link) for link in links] == kinds


@pytest.mark.parametrize(
    "text",
    [
        "X_1, ..., X_n ~ iid any(mean=mu, var=sigma^2)",
        "Y_i ~ Normal(a + b*x_i, sigma^2) for i in 1..n",
        "X_1, ..., X_n ~ iid Exp(1); E[X_1 | X = x] = ?",
        "X_1, ..., X_n ~ iid Exp(1); pdf(X, x) = ?",
        "X_1, ..., X_n ~ iid Exp(1); mean(x) = 1",
        "X_1, ..., X_n ~ iid Exp(1); Y ~ Normal(X, 1)",
        "X ~ Exp(1); events A; assume P(A | X > 1) = 1/2",
        "random X, Y",
        "known sigma",
        "mle(theta) = ?",
        "sum(x_i, i, 1, n) = 0",
    ],
)
def test_what_the_model_cannot_hold_is_no_input_error(text):
    error = only_error(text)
    assert isinstance(error, NoMethodError)
    assert "not supported" in error.message


WORDS = (
    "X Y Z x a np 0 1 2 0.5 e oo undefined I E P pdf cdf Var KL sum integral diff limit cases log "
    "max Gamma binomial hyper Normal density table Mixture assume independent d dx x_i \n \n ---"
)
PIECES = st.sampled_from(WORDS.split(" ")) | st.sampled_from([*"(),=~|+-/^", *OPERATORS, *NAMES])
SOUND = [
    "Y | X ~ Mixture ( a : Dirac ( 0 ) , 1 - a : density ( 2 y , 0 < y < 1 ) )",
    "E [ X ^ 2 | X > 1 ] = integral ( x , x , 0 , oo ) <= 2.5 % for a in 1 .. 3",
    r"P ( X in { 1 , 2 } ) = \sum _ { k = 0 } ^ a \frac { 1 } { k ! } = ?",
    "g ( x ) := cases ( max ( x , 1 ) : x > 0 , limit ( x , x , 0 ) : otherwise )",
    "( X , 2 X ) ~ table ( ( 0 , 1 ) : 1 ) for a > 0",
    "assume 0 < a < 1 , b in 1 .. oo",
]


@st.composite
def damaged(draw):
    words = draw(st.sampled_from(SOUND)).split()
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(words)))
        words[at : at + draw(st.integers(0, 2))] = draw(st.lists(PIECES, max_size=2))
    return " ".join(words)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(damaged() | st.lists(PIECES, max_size=12).map(" ".join) | st.text(max_size=20))
def test_any_text_gives_statements_or_located_errors(text):
    lines = len(text.splitlines()) + 2
    for statement in read_sheet(f"X ~ Exp(1)\n{text}"):
        assert 1 <= statement.span.line <= lines
        if isinstance(statement, Unread):
            assert isinstance(statement.error, InputError | NoMethodError)
            assert statement.error.span.column >= 1
