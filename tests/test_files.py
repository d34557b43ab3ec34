import bz2
import gzip
import lzma
import os
import signal
import subprocess
import sys

import pytest

from fstlm.errors import FstlmError
from fstlm.files import read_lines, suffix, write_atomic, write_compressed


@pytest.mark.parametrize(
    "data",
    [
        b"a\nb\n",
        b"a\nb",
        b"a\r\nb\r\n",
        b"a\rb\r",
        b"\xef\xbb\xbfa\nb\n",
        gzip.compress(b"a\nb\n"),
        bz2.compress(b"a\nb\n"),
        lzma.compress(b"a\nb\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, data):
    (tmp_path / "text").write_bytes(data)
    assert list(read_lines(tmp_path / "text")) == [(1, "a"), (2, "b")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_are_never_guessed(tmp_path, encoding):
    (tmp_path / "text").write_text("one\ncafé\n", encoding)
    line = 2 if encoding == "cp1252" else 1
    with pytest.raises(FstlmError, match=rf"text, line {line}: .*--encoding"):
        list(read_lines(tmp_path / "text"))
    assert list(read_lines(tmp_path / "text", encoding))[1] == (2, "café")


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_damaged_archive_names_its_file(tmp_path, compress):
    data = compress(b"".join(b"line %d\n" % i for i in range(999)))
    for damaged in (data[:-20], data[:40] + bytes(20) + data[60:]):
        (tmp_path / "text.z").write_bytes(damaged)
        with pytest.raises(FstlmError, match=r"text\.z"):
            list(read_lines(tmp_path / "text.z"))


@pytest.mark.parametrize("name", ["a.arpa", "a.ARPA.gz", "a.arpa.bz2", "a.arpa.xz"])
def test_compression_follows_the_name(tmp_path, name):
    with write_compressed(tmp_path / name) as stream:
        stream.write(b"text\n")
    assert suffix(name) == ".arpa" and list(read_lines(tmp_path / name)) == [(1, "text")]
    assert ((tmp_path / name).read_bytes() == b"text\n") == (name == "a.arpa")


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, fault):
    (tmp_path / "file").write_text("old")
    with pytest.raises((KeyboardInterrupt, FstlmError)), write_atomic(tmp_path / "file") as stream:
        stream.write(b"new")
        raise fault
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_killed_writer_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    code = (
        "import os, signal; from fstlm.files import write_atomic\n"
        "with write_atomic('file') as stream:\n"
        "    stream.write(b'new'); stream.flush(); os.kill(os.getpid(), signal.SIGKILL)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=False)
    assert done.returncode == -signal.SIGKILL and (tmp_path / "file").read_text() == "old"


def test_permissions_and_links_are_kept(tmp_path):
    (tmp_path / "file").write_text("old")
    (tmp_path / "file").chmod(0o640)
    (tmp_path / "link").symlink_to("file")
    with write_atomic(tmp_path / "link") as stream:
        stream.write(b"new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "file").read_text() == "new"
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o640


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with write_atomic(tmp_path / "pipe") as stream:
        stream.write(b"text")
    assert os.read(reader, 9) == b"text" and (tmp_path / "pipe").is_fifo()
    os.close(reader)
