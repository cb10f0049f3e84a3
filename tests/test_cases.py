"""The benchmark's cases, in the areas that symprob covers, and the pages of derivations/."""

import subprocess
import sys
from pathlib import Path

import pytest

import symprob

ROOT = Path(__file__).parent.parent
AREAS = [
    *("moments", "transforms", "normalisers", "laws", "information"),
    *("change", "joint", "multivariate", "elementary", "chains", "reported"),
]
PAGES = [page for page in sorted((ROOT / "derivations").glob("*.md")) if page.name != "README.md"]


@pytest.mark.skipif(sys.platform == "win32", reason="the scorer uses process groups")
@pytest.mark.parametrize("area", AREAS)
@pytest.mark.parametrize("mode", ["derive", "check"])
def test_every_case_is_right(mode, area):
    command = [sys.executable, ROOT / "bench" / "score.py", mode, "--area", area, "--limit", "120"]
    run = subprocess.run([*command, "-v"], capture_output=True, text=True, check=False)
    assert run.returncode == 0, [row for row in run.stdout.splitlines() if "\tright\t" not in row]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_page_holds_with_simulation(page):
    report = symprob.check(page.read_text("utf-8"), format="markdown", simulate=True, timeout=120)
    assert report.exit_code == 0, str(report)
