"""Running a job's two sides in turn, and reporting the medians."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
_PATH = [ROOT / ".peers/bin", Path(sys.executable).parent, os.environ["PATH"]]
_ENVIRONMENT = {**os.environ, "PATH": os.pathsep.join(map(str, _PATH)), "PYTHONPATH": str(ROOT)}
_ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)  # Users' installs have their bytecode.
_SELF_TIMED = re.compile(rb"^seconds (\S+)(?: cpu (\S+))?$", re.MULTILINE)

HEADER = (
    "| Job | Peer | fstlm | Peer's | Ratio | Target | Peak MB, fstlm / peer |\n" + "|---" * 7 + "|"
)


class Run(NamedTuple):
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Job:
    """Each side is a shell command. One that prints `seconds N` has timed its own work.

    Attributes:
        needs: Makes the files that the commands read, and may return how many words they handle.
        one_core: Keep both sides to one core, and measure CPU time in place of the clock's.
    """

    name: str
    ours: str
    peer_name: str
    peer: str
    target: float
    needs: Callable[[], int | None] = lambda: None
    rounds: int | None = None
    one_core: bool = False


def run(command: str, folder: Path, one_core: bool = False) -> Run:
    os.sync()  # So that no job pays for writing out what the one before it left.
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        # A direct child would inherit this process's peak memory, so GNU time stands between.
        shell = ["time", "-f", "\n%U %S %M", "bash", "-eo", "pipefail", "-c", command]
        if one_core:
            shell = ["taskset", "-c", str(max(os.sched_getaffinity(0))), *shell]
        status = subprocess.call(shell, cwd=folder, env=_ENVIRONMENT, stdout=log, stderr=log)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if status:
        sys.exit(f"failed: {command}\n{output[-2000:].decode(errors='replace')}")
    own = _SELF_TIMED.search(output)
    user, system, kilobytes = map(float, output.split()[-3:])
    if one_core:
        return Run(float(own[2] or own[1]) if own else user + system, kilobytes / 1024)
    return Run(float(own[1]) if own else seconds, kilobytes / 1024)


def _median(runs: Sequence[Run]) -> Run:
    return Run(*map(statistics.median, zip(*runs, strict=True)))


def measure(job: Job, folder: Path, rounds: int) -> str:
    """The job's row of the table. A first, untimed run of ours compiles what it needs."""
    words = job.needs()
    if job.rounds != 1:
        run(job.ours, folder)
    sides = job.ours, job.peer
    turns = [[run(s, folder, job.one_core) for s in sides] for _ in range(job.rounds or rounds)]
    ours, peer = map(_median, zip(*turns, strict=True))
    shown = [f"{words / r.seconds:,.0f}/s" if words else f"{r.seconds:.2f} s" for r in (ours, peer)]
    ratio = peer.seconds / ours.seconds
    verdict = f"{ratio:.2f}" if ratio >= job.target else f"**{ratio:.2f}**"
    memory = f"{ours.megabytes:,.0f} / {peer.megabytes:,.0f}"
    return " | ".join(
        ["", job.name, job.peer_name, *shown, verdict, f"{job.target:g}", memory, ""]
    ).strip()
