import subprocess
import sys

import fstlm
from tests.lm.formats.samples import TRIGRAM, assert_same_scores, loaded, strings


def test_to_kaldi_and_back_through_a_named_table(cli, tmp_path):
    lm = loaded(tmp_path, TRIGRAM)
    cli("convert", "given.arpa", "G.fst", "--format", "kaldi", "--symbols", "mine.txt")
    cli("convert", "G.fst", "back.arpa", "--symbols", "mine.txt")
    (tmp_path / "new.txt").write_text("<eps> 0\nb 1\na 2\n<unk> 3\n#0 4\n")
    tables = ["--model-symbols", "mine.txt", "--symbols", "new.txt"]
    cli("convert", "G.fst", "G.fst", "--format", "kaldi", *tables)
    for name in ("back.arpa", "G.fst"):
        back = fstlm.load(tmp_path / name, symbols=tmp_path / "new.txt")
        assert_same_scores(back, lm, strings("abx", 3))


def test_mistakes_are_refused_before_the_model_is_read(cli, tmp_path):
    (tmp_path / "words.txt").write_text("<eps> 0\n")
    for arguments, message in [
        (["G.fst", "--format", "htk"], "choose from fstlm, arpa, openfst, kaldi"),
        (["words.txt", "--symbols", "words.txt"], "also an input"),
        (["lm.arpa", "--symbols", "absent.txt"], "no symbol table to write"),
    ]:
        assert message in cli("convert", "absent.arpa", *arguments, ok=False).stderr


def test_fst_files_do_not_need_pynini(tmp_path):
    loaded(tmp_path, TRIGRAM)
    code = (
        "import sys, fstlm; fstlm.load('given.arpa').save('G.fst'); "
        "print(fstlm.load('G.fst').order, {'pynini', 'pywrapfst'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert output == "3 set()\n"


def test_a_pair_model_is_described_and_exported(cli, tmp_path):
    model = fstlm.train_pairs([("cat", "kat"), ("cot", "kot"), ("tac", "tak")])
    model.save(tmp_path / "g2p.fstlm")
    model.save(tmp_path / "expected.fst")
    assert "joint n-gram transducer" in cli("info", "g2p.fstlm").stdout
    cli("convert", "g2p.fstlm", "g2p.fst")
    assert (tmp_path / "g2p.fst").read_bytes() == (tmp_path / "expected.fst").read_bytes()
    assert ".fst" in cli("convert", "g2p.fstlm", "g2p.arpa", ok=False).stderr
    refusal = cli("prune", "g2p.fstlm", "-o", "small.arpa", ok=False).stderr
    assert "g2p.fstlm holds 'pair_model', which is not a language model" in refusal
