import doctest
from pathlib import Path


def test_the_examples_of_the_python_manual_run():
    manual = Path(__file__).parents[2] / "docs" / "python.md"
    failed, attempted = doctest.testfile(str(manual), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed
