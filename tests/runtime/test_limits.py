import contextlib
import math
import sys
from concurrent.futures import ThreadPoolExecutor

import mpmath
import pytest

from symprob.results.errors import LimitError
from symprob.runtime.limits import seconds_left, time_limit


def spin():
    while True:
        pass


def test_an_endless_loop_is_stopped_in_any_thread():
    def limited(seconds):
        with pytest.raises(LimitError) as caught, time_limit(seconds):
            spin()
        return str(caught.value)

    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(limited, [0.02, 0.03])
    assert "0.02 s" in first
    assert "0.03 s" in second


def test_an_inner_limit_leaves_the_outer_block_running():
    with time_limit(60):
        with pytest.raises(LimitError, match=r"0\.01 s"), time_limit(0.01):
            spin()
        assert 0.01 < seconds_left() <= 60
    assert seconds_left() == math.inf


@pytest.mark.parametrize("inner", [60, 0.001])
def test_inner_handlers_do_not_swallow_an_outer_limit(inner):
    with pytest.raises(LimitError, match=r"0\.05 s"), time_limit(0.05):
        while True:
            with contextlib.suppress(Exception), time_limit(inner):
                spin()


def test_a_limit_that_was_swallowed_strikes_again():
    with pytest.raises(LimitError), time_limit(0.01):
        with contextlib.suppress(BaseException):
            spin()
        spin()


def test_a_limit_never_strikes_after_its_block():
    finished = stopped = 0
    for n in range(300):
        try:
            with time_limit(0.0005):
                for _ in range(10 if n % 10 else 10**8):
                    pass
            finished += 1
        except LimitError:
            stopped += 1
    assert finished
    assert stopped >= 30


def test_precision_is_restored():
    before = mpmath.mp.prec
    with pytest.raises(LimitError), time_limit(0.01):
        mpmath.mp.prec = 999
        spin()
    assert mpmath.mp.prec == before


def test_an_import_is_not_left_half_done(tmp_path, monkeypatch):
    (tmp_path / "slow_to_import.py").write_text("import time\ntime.sleep(0.1)\ndone = True\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(LimitError), time_limit(0.01):
        __import__("slow_to_import")
        spin()
    assert sys.modules.pop("slow_to_import").done
