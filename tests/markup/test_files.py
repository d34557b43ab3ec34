"""Which files are read, with what settings, and how they are rewritten."""

import gzip
import os
from pathlib import Path

import pytest

from fstlm import FstlmError
from fstlm.markup.documents import read_document
from fstlm.markup.folders import Patterns, Selection
from fstlm.markup.rewriting import rewrite
from fstlm.markup.settings import find_settings


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (tmp_path / "repo/.git/info").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "repo")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")


def chosen(*paths, include=(), exclude=()):
    found = Selection(map(Path, paths), Patterns.of(Path(), include), Patterns.of(Path(), exclude))
    return [path.as_posix() for path in found.files]


def test_a_folder_stands_for_its_prose_files():
    prose = ["a.md", "b.html", "docs/guide.rst", "docs/kept.tex", "notes.txt"]
    others = ["requirements.txt", "CMakeLists.txt", "a.py", "a.csv", ".hidden.md", "docs/old.tex"]
    others += ["build/a.md", "env/a.md", "node_modules/a.md", ".cache/a.md", "../out/a.md"]
    write(dict.fromkeys([*prose, *others, "env/pyvenv.cfg", "mine.md"], "It is teh end.\n"))
    write({".gitignore": "build/\n*.tex\n!\n", "docs/.gitignore": "!kept.tex"})
    write({".git/info/exclude": "mine.md", "deps.txt": "scipy\nnumpy\n", "log.txt": "0x1 a=2 ok"})
    Path("linked").symlink_to("../out")
    Path("linked.md").symlink_to("../out/a.md")
    assert chosen(".") == prose
    assert Selection([Path()]).summary() == "read 5 files, skipped 12 files and 6 folders"
    assert chosen("docs") == ["docs/guide.rst", "docs/kept.tex"]
    assert chosen("build", "a.py", "linked.md") == ["build/a.md", "a.py", "linked.md"]


def test_patterns_include_source_and_exclude_even_named_files():
    write(dict.fromkeys(["a.md", "src/a.py", "src/old/b.py", "old/c.md"], "text"))
    assert chosen(".", include=["*.py"], exclude=["old"]) == ["a.md", "src/a.py"]
    assert chosen("old/c.md", Path("old/c.md").absolute(), "a.md", exclude=["/old"]) == ["a.md"]


def test_the_nearest_settings_count_and_their_paths_start_beside_them():
    write({"pyproject.toml": '[tool.fstlm]\nwords = ["Zorblat", "docs/words.txt"]\nthreshold = 1'})
    write({"a/pyproject.toml": "[tool.other]", "b/fstlm.toml": "\ufeffmodel = 'm'\nexclude = 'x'"})
    top, inner = find_settings([Path("a")]), find_settings([Path("b/c.md")])
    assert (top.words, top.threshold) == (["Zorblat"], 1)
    assert top.word_files == [Path("docs/words.txt").absolute()]
    assert (inner.model, inner.exclude, inner.threshold) == (Path("b/m").absolute(), ["x"], 0)


@pytest.mark.parametrize(
    "text", ["wrods = []", "threshold = 2", "threshold = '1'", "include = [1]", "model = 1", "a ="]
)
def test_bad_settings_are_refused_by_name(text):
    write({"fstlm.toml": text})
    with pytest.raises(FstlmError, match=r"fstlm\.toml"):
        find_settings([Path()])


def mend(name, encoding="utf-8", meanwhile=lambda: None):
    def stretches():
        text = "".join(read_document(name, encoding))
        meanwhile()
        yield text, text.replace("tehh", "the")

    rewrite(Path(name), stretches(), encoding)


@pytest.mark.parametrize("renamed", [False, True])
def test_what_an_editor_saves_meanwhile_survives(renamed):
    def save():
        before = Path("a").stat()
        write({"b" if renamed else "a": "mine end"})
        Path("b" if renamed else "a").replace("a")
        os.utime("a", ns=(before.st_atime_ns, before.st_mtime_ns))

    write({"a": "tehh end"})
    with pytest.raises(FstlmError, match="changed while"):
        mend("a", meanwhile=save)
    assert Path("a").read_text() == "mine end" and len(list(Path().iterdir())) == 2


def test_hard_links_and_the_mode_are_kept():
    write({"a": "tehh end", "c": "tehh end"})
    Path("b").hardlink_to("a")
    for name in "ac":
        Path(name).chmod(0o750)
        mend(name)
    assert {(Path(n).read_text(), Path(n).stat().st_mode & 0o777) for n in "abc"} == {
        ("the end", 0o750)
    }
    assert Path("a").samefile("b") and len(list(Path().iterdir())) == 4


def test_a_read_only_file_is_refused():
    write({"a": "tehh end"})
    Path("a").chmod(0o444)
    with pytest.raises(FstlmError, match="read-only"):
        mend("a")
    assert Path("a").read_text() == "tehh end"


@pytest.mark.parametrize(
    ("named", "mark", "codec"),
    [
        ("utf-16", "\ufeff", "utf-16-be"),
        ("utf-16", "\ufeff", "utf-16-le"),
        ("utf-32", "\ufeff", "utf-32-be"),
        ("utf-8-sig", "", "utf-8"),
    ],
)
def test_the_byte_order_and_its_mark_are_kept(named, mark, codec):
    Path("a").write_bytes(f"{mark}tehh é".encode(codec))
    mend("a", named)
    assert Path("a").read_bytes() == f"{mark}the é".encode(codec)


def test_a_compressed_file_stays_compressed():
    Path("a.gz").write_bytes(gzip.compress(b"tehh end"))
    mend("a.gz")
    assert gzip.decompress(Path("a.gz").read_bytes()) == b"the end"
