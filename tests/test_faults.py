"""Whole processes that meet signals, full disks, read-only folders and caps on their memory."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import fstlm

COMMAND = [sys.executable, "-m", "fstlm"]


def run(folder, *command, caps=(), **options):
    def apply_caps():
        for kind, most in caps:
            resource.setrlimit(kind, (most, most))

    options |= {"capture_output": True, "text": True, "preexec_fn": apply_caps}
    return subprocess.run(command, cwd=folder, check=False, **options)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_rewrite_leaves_only_the_old_file(tmp_path, number):
    text = "It took a lot of effert.\n" * 1_000_000
    (tmp_path / "a.txt").write_text(text)
    with subprocess.Popen(
        [*COMMAND, "correct", "--in-place", tmp_path],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(p.stat().st_size for p in tmp_path.glob(".*")):
            time.sleep(0.01)
        process.send_signal(number)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert [path.read_text() == text for path in tmp_path.iterdir()] == [True]


@pytest.mark.parametrize("name", ["m.fstlm", "m.arpa", "m.arpa.gz", "m.fst"])
def test_a_disk_that_fills_up_leaves_only_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    text = "".join(f"w{i} w{i * i}\n" for i in range(5000))
    caps = [(resource.RLIMIT_FSIZE, 10_000)]
    done = run(tmp_path, *COMMAND, "train", "-", "-o", name, input=text, caps=caps)
    assert done.returncode == 2 and f"cannot write {name}" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_install_where_nothing_can_be_written(tmp_path):
    """Permissions do not bind root, so a plain file stands wherever a cache's folder would go."""
    skipped = shutil.ignore_patterns("__pycache__", "data")
    shutil.copytree(Path(fstlm.__file__).parent, tmp_path / "fstlm", ignore=skipped)
    for package in tmp_path.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    before = sorted(tmp_path.rglob("*"))
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "fstlm/__pycache__"))
    code = "import fstlm; print(fstlm.__file__, fstlm.count(['a b a'], 1)['a'])"
    done = run(tmp_path, sys.executable, "-c", code, env=environment)
    assert done.stdout == f"{tmp_path}/fstlm/__init__.py 2\n", done.stderr
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("call", "limit"),
    [
        ("fstlm.train(['a b'], 10**9)", "from 1 to 32"),
        ("fstlm.train(['a' * 10**7])", "the limit is 10,000"),
        ("fstlm.Corrector.english().nbest('teh cat ' * 50, 10**12)", "from 1 to 10,000"),
        ("fstlm.train(map(str, range(10**5)), 2).to_fst(expand=True)", "20,000,000"),
    ],
)
def test_limits_are_refused_within_a_cap_on_memory_and_time(tmp_path, call, limit):
    caps = [(resource.RLIMIT_DATA, 1 << 30), (resource.RLIMIT_CPU, 60)]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    done = run(tmp_path, sys.executable, "-c", f"import fstlm; {call}", caps=caps, env=environment)
    last = done.stderr.splitlines()[-1]
    assert "FstlmError" in last and limit in last
