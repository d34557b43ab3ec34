import os
import subprocess
import sys

import numpy as np

from fstlm.jit import kernel, wrapping_product, wrapping_sum

CALLEE = "from fstlm.jit import inline\n@inline\ndef number(): return {}\n"
CALLER = (
    "from fstlm.jit import kernel\nfrom callee import number\n@kernel\ndef run(): return number()\n"
)


def answer(folder, question="caller.run()"):
    command = [sys.executable, "-B", "-c", f"import caller; print({question})"]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder / "cache")}
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).strip()


def test_a_stale_or_damaged_cache_is_not_believed(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1234567))
    assert answer(tmp_path) == "1234567"
    (tmp_path / "callee.py").write_text(CALLEE.format(7654321))
    assert answer(tmp_path) == "7654321"

    # The number is in the machine code, so this entry would still load, and give another answer.
    right, wrong = (7654321).to_bytes(4, "little"), (1111111).to_bytes(4, "little")
    entries = [path for path in tmp_path.rglob("*.nbc") if right in path.read_bytes()]
    assert entries
    for path in entries:
        path.write_bytes(path.read_bytes().replace(right, wrong))
    assert answer(tmp_path) == "7654321"
    for path in tmp_path.rglob("*.nbi"):
        path.write_bytes(path.read_bytes()[:40])
    assert answer(tmp_path) == "7654321"


def test_numbas_private_cache_is_used_as_assumed(tmp_path):
    """A release that renamed what `jit.py` overrides would compile every time, without a word."""
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    hits = "caller.run() and sum(caller.run.stats.cache_hits.values())"
    assert [answer(tmp_path, hits), answer(tmp_path, hits)] == ["0", "1"]


@kernel
def _wrap(a, b, out):
    # With signed arithmetic, LLVM may take it that two positive numbers give a third.
    if a > 0 and b > 0:
        out[0], out[1] = wrapping_product(a, b), wrapping_sum(a, b)
        out[2], out[3] = wrapping_product(a, b) < 0, wrapping_sum(a, b) < 0


def test_wrapping_arithmetic_overflows_as_the_machine_does():
    out = np.zeros(4, np.int64)
    _wrap(2**63 - 1, 2, out)
    assert out.tolist() == [-2, -(2**63) + 1, 1, 1]
