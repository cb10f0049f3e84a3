import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import symprob
from symprob.results.errors import InputError, LimitError, Span, SymprobError
from symprob.runtime.worker import WorkerLostError, stop_workers, stream

HERE = str(Path(__file__).parent)
linux = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, signals or /proc")


@pytest.fixture(autouse=True)
def fresh_workers(monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    stop_workers()
    yield
    stop_workers()


def start(job, *arguments, seconds=30):
    return stream(f"sample_jobs:{job}", arguments, seconds)


def run(job, *arguments):
    return list(start(job, *arguments))


def ends(pid):
    """Whether the process is gone, or a zombie, within a generous wait."""
    for _ in range(1000):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return True
        except OSError:
            return True
        time.sleep(0.01)
    return False


def test_one_worker_serves_job_after_job():
    large = bytes(range(256)) * 4000
    first = run("pid")
    assert run("echo", 1, None, large) == [1, None, large]
    assert run("pid") == first != [os.getpid()]


def test_a_call_that_holds_the_gil_is_killed():
    items = start("hold_the_gil", seconds=0.01)
    stuck = next(items)
    with pytest.raises(WorkerLostError, match=r"time limit of 0\.01 s"):
        next(items)
    assert run("pid") != [stuck]


def test_a_worker_that_dies_is_replaced():
    items = start("die")
    assert next(items) == "last words"
    with pytest.raises(WorkerLostError, match="status 7"):
        next(items)
    assert run("echo", 2) == [2]


@linux
def test_a_worker_that_died_while_idle_costs_no_job():
    (pid,) = run("pid")
    os.kill(pid, signal.SIGKILL)
    assert ends(pid)
    assert run("echo", 2) == [2]


def test_stray_prints_are_not_messages(tmp_path, monkeypatch):
    python = tmp_path / "python"
    if sys.platform != "win32":
        python.write_text(f'#!/bin/sh\nprintf banner\nexec "{sys.executable}" "$@"\n')
        python.chmod(0o755)
        monkeypatch.setattr(sys, "executable", str(python))
    assert run("chatter") == [""]


def test_errors_arrive_whole_and_spare_the_worker():
    before = run("pid")
    with pytest.raises(InputError) as caught:
        run("fail", "input")
    error = caught.value
    assert (error.span, error.help, error.source) == (Span(1, 2, 1, 3), "mend it", "given")
    with pytest.raises(SymprobError, match="internal error: ZeroDivisionError"):
        run("fail", "bug")
    assert run("pid") == before


@linux
def test_memory_is_capped():
    with pytest.raises(LimitError, match="memory limit of 2 GB"):
        run("fail", "memory")


def test_a_missing_interpreter_is_one_error(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    with pytest.raises(SymprobError, match="cannot start a worker"):
        run("pid")


def test_concurrent_calls_have_a_worker_each_and_it_outlives_its_thread():
    together = threading.Barrier(3)

    def call(_):
        items = start("pid")
        pid = next(items)
        together.wait(30)
        list(items)
        return pid

    with ThreadPoolExecutor(3) as threads:
        pids = set(threads.map(call, range(3)))
    assert len(pids) == 3
    assert run("pid")[0] in pids


@linux
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_daemon_gets_its_own_worker():
    (ours,) = run("pid")
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(run("pid")), daemon=True)
    child.start()
    (theirs,) = answers.get(timeout=30)
    child.join()
    assert theirs != ours
    assert ends(theirs)
    assert run("pid") == [ours]


@linux
def test_ctrl_c_stops_the_job_and_the_next_one_runs():
    items = start("hold_the_gil")
    stuck = next(items)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            next(items)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert ends(stuck)
    assert run("echo", 2) == [2]


@linux
def test_a_stuck_worker_does_not_outlive_a_killed_parent():
    script = (
        f"import sys; sys.path.append({HERE!r})\n"
        "from symprob.runtime.worker import stream\n"
        "for pid in stream('sample_jobs:hold_the_gil', (), 600): print(pid, flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        stuck = int(parent.stdout.readline())
        parent.kill()
    assert ends(stuck)


def test_nothing_is_imported_from_the_current_directory(tmp_path, monkeypatch):
    for name in ("symprob", "queue", "only_here"):
        (tmp_path / f"{name}.py").write_text("")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".")
    monkeypatch.setattr(sys, "path", ["", ".", str(tmp_path), *sys.path])
    assert run("origin", "symprob") == [symprob.__file__]
    with pytest.raises(SymprobError, match="No module named 'only_here'"):
        run("origin", "only_here")


def test_each_job_starts_with_an_empty_cache():
    run("cached_expressions")
    assert run("cached_expressions") == [0]
