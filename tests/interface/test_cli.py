import json
import os
import signal
import subprocess
import sys

import pytest

from symprob.cli import main

GAMMA = "X ~ Gamma(a, b)"
TRUE, FALSE = f"{GAMMA}\nE[X] = a/b\n", f"{GAMMA}\nVar(X) = a/b\n"
COMMAND = [sys.executable, "-m", "symprob"]
posix = pytest.mark.skipif(os.name != "posix", reason="uses signals")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command in a folder that holds these files: its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, files=None):
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return main(arguments), *capsys.readouterr()

    return run


def test_derive_prints_the_formula_its_region_steps_and_cross_check(run):
    status, out, _ = run("derive", "mgf(X, t)", "--given", GAMMA)
    assert status == 0
    assert out.splitlines()[0].endswith("for t < b")
    assert "\nSteps\n" in out
    assert "\nCross-check: " in out
    assert "\x1b" not in out


def test_derive_simulates_at_chosen_numbers(run):
    arguments = ["derive", "E[X]", "--given", GAMMA, "--at", "a=3,b=1/2", "--simulate", "--json"]
    first, again, other = (json.loads(run(*arguments, "--seed", s)[1]) for s in "112")
    assert (first["value"], first["number"]) == ("6", 6)
    assert first["simulation"][0]["quadrature"]["value"] == pytest.approx(6)
    assert first["simulation"] == again["simulation"] != other["simulation"]


def test_derive_with_no_closed_form_gives_the_integral_and_its_value(run):
    status, out, _ = run("derive", "E[X^X]", "--given", "X ~ Uniform(0, 1)")
    assert status == 3
    assert "no closed form" in out
    assert "integral(" in out
    assert "0.78343051" in out  # the sophomore's dream


def test_derive_points_at_bad_input(run):
    arguments = ["derive", "E[X]", "--given", "assume a > 0", "--given", "X ~ Gama(a, b)"]
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    assert "--> given:2:5\n" in err
    assert "2 | X ~ Gama(a, b)\n  |     ^^^^" in err
    assert json.loads(run(*arguments, "--json")[1])["error"]["span"]["column"] == 5


@pytest.mark.parametrize("option", ["--at=a", "--at=a=x", "--at=a=1/0", "--timeout=-1"])
def test_a_bad_option_is_one_error(run, option):
    status, _, err = run("derive", "E[X]", "--given", GAMMA, option)
    assert (status, err.count("\n"), err[:7]) == (2, 1, "error: ")


@pytest.mark.parametrize(
    ("sheets", "status"),
    [([TRUE], 0), ([TRUE, ""], 0), ([TRUE, FALSE], 1), ([FALSE, "E[ = 1"], 2), ([GAMMA], 3)],
)
def test_the_exit_status_covers_all_files(run, sheets, status):
    files = {f"{n}.prob": sheet for n, sheet in enumerate(sheets)}
    assert run("check", *files, files=files)[0] == status


def test_a_refuted_link_is_shown_in_its_place(run):
    _, out, _ = run("check", "s.prob", files={"s.prob": "\ufeff" + FALSE.replace("\n", "\r\n")})
    assert "--> s.prob:2:" in out
    assert "2 | Var(X) = a/b\n" in out
    assert "correct: Var(X) = a/b^2" in out
    assert out.endswith("\n1 refuted\n")


def test_folders_are_walked_in_order_without_hidden_files(run):
    page = f"# Title\n\n```symprob\n{TRUE}```\n"
    files = {"d/z.prob": TRUE, "d/a/p.md": page, "d/b.prob": TRUE}
    skipped = dict.fromkeys(["d/.git/x.prob", "d/.x.prob", "d/notes.txt"], FALSE)
    status, out, _ = run("check", "d", "--json", files=files | skipped)
    report = json.loads(out)
    assert [file["path"].replace(os.sep, "/") for file in report["files"]] == sorted(files)
    assert report["files"][0]["findings"][1]["span"]["line"] == 5
    assert (status, report["exit_code"], report["summary"]["proved"]) == (0, 0, 3)


def test_files_that_cannot_be_read_do_not_stop_the_others(run):
    files = {"latin.prob": b"# ok\n\xe9", "huge.prob": b"#" * 20_000_001, "good.prob": TRUE}
    status, out, err = run("check", "absent.prob", *files, files=files)
    assert status == 2
    assert "absent.prob: No such file" in err
    assert "latin.prob: line 2 is not UTF-8" in err
    assert "huge.prob: larger than the limit of 20 MB" in err
    assert out.endswith("1 proved, 3 unread\n")


def test_standard_input_on_an_ascii_terminal():
    done = subprocess.run(
        [*COMMAND, "check"],
        input="X ~ Poisson(λ)\nE[X] = λ\n".encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.startswith(b"<stdin>:2: proved    E[X] = \\u03bb")


def test_the_commands_own_process_never_imports_sympy_or_numpy():
    script = (
        "import sys; from symprob.cli import main\n"
        f"status = main(['derive', 'E[X]', '--given', {GAMMA!r}])\n"
        "print(status, {'sympy', 'numpy'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("0 set()\n")


@posix
@pytest.mark.parametrize(
    ("stop", "status"),
    [(lambda p: p.send_signal(signal.SIGINT), 130), (lambda p: p.stdout.close(), 141)],
    ids=["ctrl-c", "closed pipe"],
)
def test_the_command_stops_quietly(tmp_path, stop, status):
    (tmp_path / "long.prob").write_text(TRUE + "E[X] = a/b\n" * 20_000)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # CI may ignore it
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "check", tmp_path], **pipes) as process:
        signal.signal(signal.SIGINT, previous)
        process.stdout.readline()
        stop(process)
        assert (process.wait(60), process.stderr.read()) == (status, b"")
