import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

PEERS = Path(__file__).parents[1] / ".peers" / "bin"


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
