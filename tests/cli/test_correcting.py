import gzip
import json
import math
import os
import re
import shutil
import subprocess
import sys

import pytest

import fstlm
from fstlm.markup.documents import text_size

COMMAND = [sys.executable, "-m", "fstlm"]


def test_every_other_byte_is_kept(cli):
    text = "\ufeffIt took a lot\tof effert.  \r\n\r\nend"
    assert cli("correct", stdin=text).stdout == text.replace("effert", "effort")


def test_a_line_is_answered_before_the_next_arrives_and_a_closed_pipe_ends_quietly():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "correct", "--lines"], **pipes) as process:
        process.stdin.write(b"teh end\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"the end\n"
        process.stdout.close()
        process.stdin.write(b"more\n")
        process.stdin.close()
        assert b"rror" not in process.stderr.read()


def test_check_and_json_report_a_folder(cli, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text("\ufeffTeh end.\nIt took a lot of effert.\n")
    (tmp_path / "docs/b.py").write_text("teh end")
    done = cli("correct", "--check", "docs", ok=False)
    assert done.returncode == 1
    assert done.stdout == "docs/a.md:1:1: Teh -> The\ndocs/a.md:2:18: effert -> effort\n"
    edit = json.loads(cli("correct", "--format", "json", "docs").stdout)[1]
    assert (edit["start"], edit["end"], edit["replacement"]) == (27, 33, "effort")
    assert edit["confidence"] > 0.9 and set(edit["costs"]) == {"channel", "language"}


def test_an_edit_is_explained_by_its_largest_parts(cli, tmp_path):
    (tmp_path / "words").write_text("hte -> the\n")
    text, options = "It took a lot of effert in hte end.", ["--explain", "--words", "words"]
    parts = fstlm.Corrector.english().check(text)[0].reasons
    shown = json.loads(cli("correct", "--format", "json", stdin=text).stdout)[0]["reasons"]
    assert list(shown) == [*sorted(parts, key=lambda name: -abs(parts[name]))[:5], "other"]
    assert sum(shown.values()) == pytest.approx(sum(parts.values()))
    lines = cli("correct", "--check", *options, stdin=text, ok=False).stdout.splitlines()
    assert lines[0] == "-:1:18: effert -> effort" and lines[3] == "    a fixed replacement"
    assert re.fullmatch(r" +confidence \S+, cost -\S+: (\w+ [-+]\S+, ){5}other \S+", lines[1])


@pytest.mark.skipif(not (shutil.which("patch") and shutil.which("git")), reason="needs both")
def test_git_and_patch_take_the_diff_whatever_the_names(cli, tmp_path):
    text = "Teh end.\r\n" + "It is fine.\n" * 9 + "It took a lot of effert."
    paths = [tmp_path / name for name in ("a.txt", "my café notes.txt", 'a"b\t.txt')]
    for path in paths:
        path.write_bytes(text.encode())
    diff = cli("correct", "--format", "diff", paths[0], *(p.name for p in paths[1:])).stdout
    assert "\x1b" not in diff
    for command in (["git", "apply", "--whitespace=nowarn"], ["patch", "-s", "-p1", "--binary"]):
        subprocess.run(command, input=diff.encode(), cwd=tmp_path, check=True)
        for path in paths:
            assert path.read_bytes().decode() == text.replace("Teh", "The").replace("ert", "ort")
            path.write_bytes(text.encode())


def test_in_place_mends_only_the_prose_of_each_kind_and_goes_on_past_a_refusal(cli, tmp_path):
    files = {
        "a.csv": "id,adress,note\n1,teh street,recieve it\n",
        "a.json": '{"recieve": "teh end"}',
        "a.py": "import sys  # {teh} end\n",
        "docs/requirements.txt": "scipy\n",
        "docs/guide.rst": "We {recieve} it.\n\n.. seealso::\n\n"
        "Run this::\n\n  grep teh fiel | wc\n",
        "docs/a.tex": "We \\emph{{recieve}} it, see \\ref{teh }. $u dv = uv - v du$",
        "docs/a.md": "See [{teh} guide](x.md) and _{recieve}_ it. un*believ*able, **G**raphics, "
        '[w]hether, [recieve]. He would "recieve" [sic] the goods.\n\n[recieve]: x.md\n',
        "docs/a.html": '<a title="a > teh b">{recieve}</a> {teh}&nbsp;end',
    }
    (tmp_path / "docs").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text.replace("{teh}", "teh").replace("{recieve}", "recieve"))
    done = cli("correct", "--in-place", "a.csv", "a.json", "a.py", "docs", ok=False)
    assert done.returncode == 2 and done.stderr.count("--column") == 2
    assert "skipped 1 file" in done.stderr
    for name, text in files.items():
        mended = text.replace("{teh}", "the").replace("{recieve}", "receive")
        assert (tmp_path / name).read_text() == mended


def test_as_and_column_read_a_table_from_a_pipe(cli):
    done = cli("correct", "--as", "csv", "--column", "b", stdin="a,b\nteh end,teh end\n")
    assert done.stdout == "a,b\nteh end,the end\n"
    assert "--as csv" in cli("correct", "--column", "b", stdin="a,b\n", ok=False).stderr


def test_a_repository_s_settings_are_obeyed(cli, tmp_path):
    settings = 'words = ["=effert"]\ninclude = ["*.py"]\nexclude = ["old.md"]'
    (tmp_path / "fstlm.toml").write_text(settings)
    (tmp_path / "a.py").write_text("# It took a lot of effert in teh end.\n")
    (tmp_path / "old.md").write_text("Teh end.\n")
    assert cli("correct", "--check", ".", ok=False).stdout == "a.py:1:30: teh -> the\n"


def test_in_place_rewrites_only_what_changes_and_refuses_binary_files(cli, tmp_path):
    for name, data in {"a": b"teh end\r\n", "same": b"the end\n", "binary": b"teh end\0"}.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "a").chmod(0o600)
    (tmp_path / "link").symlink_to("a")
    before = (tmp_path / "same").stat().st_ino
    done = cli("correct", "--in-place", "link", "same", "binary", ok=False)
    assert (tmp_path / "a").read_bytes() == b"the end\r\n" and (tmp_path / "link").is_symlink()
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "same").stat().st_ino == before and len(list(tmp_path.iterdir())) == 4
    assert "binary, line 1" in done.stderr and (tmp_path / "binary").read_bytes() == b"teh end\0"


def test_another_encoding_has_to_be_named(cli, tmp_path):
    (tmp_path / "a").write_bytes("ok\ncafé wrnog".encode("cp1252"))
    assert "a, line 2" in cli("correct", "a", ok=False).stderr
    cli("correct", "--in-place", "--encoding", "cp1252", "a")
    assert (tmp_path / "a").read_bytes() == "ok\ncafé wrong".encode("cp1252")


def test_suggest_prints_a_line_for_each_word(cli):
    first, blank, last = cli("suggest", "-n", 2, stdin="effert\r\n\nenuf").stdout.splitlines()
    assert first.split("\t")[0] == "effort" and len(last.split("\t")) == 2 and not blank


def test_nbest(cli):
    rows = [
        row.split("\t")
        for row in cli("correct", "--nbest", 2, stdin="a cup of tez").stdout.splitlines()
    ]
    assert [row[0] for row in rows] == ["1", "1"] and rows[0][2] == "a cup of tea"


def test_build_tune_evaluate_and_describe(cli, tmp_path):
    (tmp_path / "prose").write_text("Le chat dort à l'étage. Le chien dort dans le jardin.\n" * 3)
    (tmp_path / "pairs").write_text("le chta dort\tle chat dort\n")
    cli("build", "prose", "-o", "fr.fstlm", "--channel", "azerty")
    cli("tune", "--model", "fr.fstlm", "-o", "fr.fstlm")
    result = json.loads(cli("evaluate", "pairs", "--model", "fr.fstlm", "--json").stdout)
    assert (result["words"], result["corrected"]) == (3, 100)
    assert json.loads(cli("info", "fr.fstlm", "--json").stdout)["kind"] == "corrector"
    assert "also an input" in cli("build", "prose", "-o", "prose", ok=False).stderr


def loaded_by(code):
    report = "import sys; print(*sys.modules, file=sys.stderr)"
    program = f"import contextlib\nwith contextlib.suppress(SystemExit):\n {code}\n{report}"
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


def test_help_loads_no_heavy_library():
    assert not loaded_by("import fstlm.cli; fstlm.cli.app(['--help'])") & {
        "numba",
        "pynini",
        "numpy",
    }


def test_training_scoring_and_correcting_need_no_pynini():
    loaded = loaded_by("import fstlm; fstlm.train(['a b']).score('a'); fstlm.correct('teh')")
    assert "numba" in loaded and not loaded & {"pynini", "torch"}
    assert not loaded & {"pyromark", "docutils", "pylatexenc", "pathspec", "html.parser"}


def test_without_pynini_the_error_names_conda_forge(monkeypatch):
    import fstlm

    monkeypatch.setitem(sys.modules, "pynini", None)
    with pytest.raises(fstlm.FstlmError, match="conda-forge pynini"):
        fstlm.train(["a b"]).to_fst()


def test_hash_seeds_change_no_byte_of_a_built_corrector(tmp_path):
    (tmp_path / "prose").write_text("Le chat dort à l'étage. Le chien dort dans le jardin.\n")
    (tmp_path / "pairs").write_text("chta\tchat\nshien\tchien\njardan\tjardin\n")
    for seed in "12":
        command = [*COMMAND, "build", "prose", "--pairs", "pairs", "-o", seed]
        subprocess.run(
            command,
            cwd=tmp_path,
            env={**os.environ, "PYTHONHASHSEED": seed},
            check=True,
            capture_output=True,
        )
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_small_and_large_files_come_out_in_order_on_any_number_of_threads(cli, tmp_path):
    texts = [f"File {i} took a lot of effert.\n" * (10_000 if i == 2 else 1) for i in range(7)]
    for i, text in enumerate(texts):
        (tmp_path / f"{i}.txt").write_text(text)
    for threads in (1, 3):
        done = cli("correct", ".", "--threads", threads)
        assert done.stdout == "".join(texts).replace("effert", "effort")


def test_a_compressed_file_is_never_taken_for_a_small_text(tmp_path):
    (tmp_path / "a.txt").write_text("word")
    (tmp_path / "a.txt.GZ").write_bytes(gzip.compress(b"word"))
    assert [text_size(tmp_path / name) for name in ("a.txt", "a.txt.GZ")] == [4, math.inf]
