import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

PEERS = Path(__file__).parents[1] / ".peers" / "bin"


def _skipped_without_pynini(report):
    """Python 3.15 has no pynini, so there a test that asks for it is skipped."""
    asked = ("No module named 'pynini'", "No module named 'pywrapfst'", "this needs pynini")
    if report.failed and not find_spec("pynini") and any(s in report.longreprtext for s in asked):
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, "pynini is not installed")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skipped_without_pynini((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _skipped_without_pynini((yield))


@pytest.fixture
def cli(tmp_path):
    """Run the command in a scratch folder. Unless `ok` is false, it has to succeed."""

    def run(*arguments, stdin=b"", ok=True):
        done = subprocess.run(
            [sys.executable, "-m", "fstlm", *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=tmp_path,
            check=False,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == ok, done.stderr
        return done

    return run


@pytest.fixture
def peer(tmp_path):
    """Run another toolkit's program and return its output, or skip if it is not installed."""

    def run(program, *arguments, stdin=""):
        found = shutil.which(program, path=f"{PEERS}{os.pathsep}{os.environ['PATH']}")
        if found is None:
            pytest.skip(f"{program} is not installed; see benchmarks/install-peers")
        command = [found, *map(str, arguments)]
        done = subprocess.run(
            command, input=stdin, capture_output=True, text=True, cwd=tmp_path, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def treebank():
    """Mikolov's split of the Penn Treebank: lists of lines under train, valid and test."""
    return {k: text.splitlines() for k, text in pytest.importorskip("treebank").penn.items()}
