import gzip
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from tests.lm.formats.samples import TRIGRAM, assert_same_scores, loaded, strings

LINES = strings(["a", "b", "other"], 4)


def changed(*edits):
    text = TRIGRAM
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def with_bigram(line):
    return changed("2=4", "2=5", "\\2-grams:\n", f"\\2-grams:\n{line}\n")


SAME_MODEL = {
    "spaces for tabs": changed("\t", " "),
    "tabs between words": changed("a b", "a\tb"),
    "trailing spaces": changed("\n", " \n"),
    "CRLF": changed("\n", "\r\n"),
    "BOM": "\ufeff" + TRIGRAM,
    "preamble": "Counts follow \\data\\ below.\n\\1-grams:\np w b\n\\end\\\n\n" + TRIGRAM,
    "preamble of numbers": "2020 11 built by hand\n" + TRIGRAM,
    "text after the end": TRIGRAM + "notes\n\\data\\\n",
    "no final newline": TRIGRAM.rstrip(),
    "no blank lines": changed("\n\n", "\n"),
    "blank lines everywhere": changed("\n", "\n\n"),
    "padded counts": changed("ngram ", "ngram  ", "=", "=    "),
    "empty top order": changed("3=2\n", "3=2\nngram 4=0\n", "\\end", "\\4-grams:\n\n\\end"),
    "exponents": changed("-0.05", "-5e-2", "-1.5", "-0.15E+01"),
    "zero back-off": changed("b a\n", "b a\t0\n"),
    "back-off at the top order": changed("<s> a b\n", "<s> a b\t-0.4\n"),
    "back-off on </s>": changed("\t</s>", "\t</s>\t-2"),
    "<s> at 0": changed("-99", "0"),
    "<s> at -inf": changed("-99", "-inf"),
    "<UNK>": changed("<unk>", "<UNK>"),
    "<s> <s>": with_bigram("-0.3\t<s> <s>\t-0.2"),
    "</s> <s>": with_bigram("-0.3\t</s> <s>\t-0.2"),
    "repeated n-gram": with_bigram("-0.5\tb a"),
}

REFUSED = {
    "no end": (changed("\\end\\\n", ""), "cut short"),
    "count too high": (changed("2=4", "2=5"), "declares 5 2-grams and lists 4"),
    "count too low": (changed("2=4", "2=3"), "declares 3 2-grams and lists 4"),
    "word not a unigram": (with_bigram("-1\ta c"), "line 14: a word is not among the unigrams"),
    "positive probability": (changed("-0.5\tb a", "0.5\tb a"), "line 16: .* above 0"),
    "NaN": (changed("-0.5\tb a", "nan\tb a"), "line 16: expected"),
    "word for a number": (changed("-0.5\tb a", "-inform\tb a"), "line 16: expected"),
    "decimal comma": (changed("-0.5\tb a", "-0,5\tb a"), "line 16: expected"),
    "too few words": (changed("\tb a", "\tb"), "line 16: expected"),
    "two probabilities": (with_bigram("-0.9\tb a"), "'b a' twice"),
    "two back-offs": (with_bigram("-0.5\tb a\t-1"), "'b a' twice"),
    "iARPA": ("iARPA\n" + TRIGRAM, "iARPA.*compile-lm"),
    "prose": ("It is not a model.\n", "not a language model"),
    "empty": ("", "not a language model"),
}


def test_hand_worked_scores(tmp_path):
    lm = loaded(tmp_path, TRIGRAM)
    assert lm.score("a b") == pytest.approx(-0.2 - 0.05 - 0.15)
    assert lm.score("a a") == pytest.approx(-0.2 - (0.1 + 0.3 + 0.4) - (0.3 + 0.7))
    assert lm.score("other") == pytest.approx(-(0.5 + 1.5) - 0.7)


@pytest.mark.parametrize("dialect", SAME_MODEL)
def test_dialect_gives_the_same_scores(tmp_path, dialect):
    assert_same_scores(loaded(tmp_path, SAME_MODEL[dialect]), loaded(tmp_path, TRIGRAM), LINES)


@pytest.mark.parametrize("fault", REFUSED)
def test_fault_is_named(tmp_path, fault):
    text, message = REFUSED[fault]
    with pytest.raises(fstlm.FstlmError, match=f"given.arpa.*{message}"):
        loaded(tmp_path, text)


@pytest.mark.parametrize(
    ("edits", "sentence", "score"),
    [
        (("1=5", "1=4", "-1.5\t<unk>\n", ""), "other", -0.5 - 100 - 0.7),
        (("2=4", "2=3", "-0.2\t<s> a\t-0.1\n", ""), "a b", -(0.5 + 0.4) - 0.05 - 0.15),
        (("2=4", "2=3", "-0.35\tb </s>\n", ""), "b", -(0.5 + 0.6) - (0.2 + 0.7)),
        (("<s>\t-0.5", "<s>\t0.25"), "b", 0.25 - 0.6 - 0.35),
        (("<s>\t-0.5", "<s>\t-inf"), "b", -math.inf),
        (("<s>\t-0.5", "<s>\t-99"), "b", -math.inf),
        (("-0.5\tb a", "-Infinity\tb a"), "b a", -math.inf),
    ],
    ids=["no <unk>", "no prefix", "no suffix", "positive back-off", "-inf", "-99", "impossible"],
)
def test_unusual_model_scores(tmp_path, edits, sentence, score):
    assert loaded(tmp_path, changed(*edits)).score(sentence) == pytest.approx(score)


def test_unigrams_alone_and_no_sentence_start(tmp_path):
    lm = loaded(tmp_path, "\\data\\\nngram 1=2\n\\1-grams:\n-0.3 a\n-0.5 </s>\n\\end\\\n")
    assert (lm.order, lm.score("a a")) == (1, pytest.approx(-1.1))


def test_words_keep_their_exact_characters(tmp_path):
    words = ["10\u00a0000", "caf\u00e9", "cafe\u0301", "a\x0bb", "a\u2028b", "\\end\\", "-1.5"]
    lm = fstlm.train([" ".join(words), " ".join(words[::2])], 2)
    lm.save(tmp_path / "lm.arpa.gz")
    assert gzip.decompress((tmp_path / "lm.arpa.gz").read_bytes()).startswith(b"\\data\\\n")
    back = fstlm.load(tmp_path / "lm.arpa.gz")
    assert set(back.vocabulary) == set(lm.vocabulary) >= {"10\u00a0000", "a\x0bb", "\\end\\"}
    assert_same_scores(back, lm, strings(words, 2))


def test_an_encoding_is_named_and_never_guessed(tmp_path):
    (tmp_path / "lm.arpa").write_bytes(changed("\tb", "\té", " b", " é").encode("cp1252"))
    with pytest.raises(fstlm.FstlmError, match=r"line 11.*--encoding"):
        fstlm.load(tmp_path / "lm.arpa")
    assert np.isclose(fstlm.load(tmp_path / "lm.arpa", encoding="cp1252").score("a é"), -0.4)


@given(st.integers(0, 1000), st.sampled_from([0.0, 0.02, 0.5]))
def test_usual_and_unusual_lines_give_one_model(tmp_path_factory, seed, odd):
    """Lines in any order, with words of any length, some of which the quick reader passes over."""
    random, path = np.random.default_rng(seed), tmp_path_factory.mktemp("arpa") / "lm.arpa"
    words = ["a", "é", "b" * 15, "b" * 16, "b" * 48, "b" * 49, "b" * 130, "c\x01d"]
    lm = fstlm.train([random.choice(words, 7).tolist() for _ in range(30)], 4, "witten-bell")
    lm.save(path)
    head, *sections, end = path.read_text().split("\n\n")
    for number, section in enumerate(sections):
        title, *lines = section.split("\n")
        spaced = (
            line.replace(" ", "  ") + " " if random.random() < odd else line for line in lines
        )
        sections[number] = "\n".join([title, *random.permutation(list(spaced))])
    path.write_text("\n\n".join([head, *sections, end]))
    back, sentences = fstlm.load(path), [" ".join(random.choice(words, 9)) for _ in range(20)]
    assert back.sizes == lm.sizes
    assert back.score_batch(sentences) == pytest.approx(lm.score_batch(sentences), abs=1e-4)
