"""Decoding graphs: by kaldi-decoder, against a search of every string of words."""

import itertools
import json
import math

import numpy as np
import pytest

import fstlm
from fstlm.fst.symbols import read_symbols
from fstlm.graphs.tokens import number_tokens
from fstlm.text.pronunciations import read_pronunciations

pynini = pytest.importorskip("pynini")

# Homophones, a prefix, a doubled token, a word with two ways, and one that is the silence.
LEXICON = {
    "to": ["T UW", "T AH"],
    "two": ["T UW"],
    "a": ["AH"],
    "at": ["AH T"],
    "att": ["AH T T"],
    "hush": ["SIL"],
}
TEXT = ["two at a", "to a two", "a to att", "hush to a", "at two", "two at two"]
LABELS = ["<blk>", "UW", "SIL", "unused", "AH", "T"]


@pytest.fixture(scope="module")
def lm():
    return fstlm.train(TEXT, 3)


def decode(graph, log_probs):
    """The word labels of the best path, and its cost."""
    kaldi_decoder, kaldifst = map(pytest.importorskip, ("kaldi_decoder", "kaldifst"))
    fst = kaldifst.StdVectorFst.read(str(graph))
    options = kaldi_decoder.FasterDecoderOptions(beam=1000, max_active=100_000)
    decoder = kaldi_decoder.FasterDecoder(fst, options)
    decoder.decode(kaldi_decoder.DecodableCtc(log_probs.astype(np.float32)))
    assert decoder.reached_final()
    _, _, words, weight = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])
    return words, weight.value1 + weight.value2


def reference(lm, log_probs):
    """The cost of each string of words: its best frames', plus G's with epsilons for back-offs."""
    heard = {}
    for frames in itertools.product([0, 1, 2, 4, 5], repeat=len(log_probs)):
        tokens = tuple(LABELS[c] for c, _ in itertools.groupby(frames) if c)
        cost = -sum(row[c] for row, c in zip(log_probs, frames, strict=True))
        heard[tokens] = min(cost, heard.get(tokens, math.inf))
    ways = [([w], tuple(way.split())) for w in LEXICON for way in LEXICON[w]] + [([], ("SIL",))]

    def readings(tokens):
        if not tokens:
            yield []
        for word, way in ways:
            if tokens[: len(way)] == way:
                yield from (word + rest for rest in readings(tokens[len(way) :]))

    costs, grammar = {}, lm.to_fst()
    for tokens, cost in heard.items():
        for text in map(" ".join, readings(tokens)):
            costs[text] = min(cost, costs.get(text, math.inf))
    for text in costs:
        paths = pynini.accep(text, token_type=grammar.input_symbols()) @ grammar
        costs[text] += float(pynini.shortestdistance(paths, reverse=True)[paths.start()])
    return costs


def k2_as_kaldi(folder):
    """In k2's TLG every arc reads a frame, so adding 1 to each input label gives Kaldi's."""
    fst, text = pynini.Fst(), (folder / "TLG.fst.txt").read_text()
    rows = [line.split() for line in text.splitlines()]
    fst.add_states(1 + max(int(row[0]) for row in rows))
    for state, *row in rows:
        if len(row) > 1:
            target, ilabel, olabel = map(int, row[:3])
            fst.add_arc(int(state), pynini.Arc(ilabel + 1, olabel, [*row, "0"][3], target))
        else:
            fst.set_final(int(state), [*row, "0"][0])
    fst.set_start(0).write(str(folder / "TLG.fst"))


@pytest.mark.parametrize("format", ["kaldi", "k2"])
def test_kaldi_decoder_finds_the_best_words_at_their_cost(lm, tmp_path, format):
    fstlm.write_graphs(lm, LEXICON, tmp_path, labels=LABELS, silence="SIL", format=format)
    if format == "k2":
        k2_as_kaldi(tmp_path)
    words, random, found = read_symbols(tmp_path / "words.txt"), np.random.default_rng(0), set()
    spoken = [[4, 5, 0, 5], [4, 5, 5, 0], [5, 1, 4, 5], [2, 5, 4, 4], [0, 0, 0, 0], [4, 0, 4, 2]]
    for frames in spoken * 2:
        log_probs = 8 * np.eye(6)[frames] + random.normal(size=(4, 6)) - 12
        labels, cost = decode(tmp_path / "TLG.fst", log_probs)
        costs, text = reference(lm, log_probs), " ".join(map(words.get, labels))
        assert [cost, costs[text]] == pytest.approx([min(costs.values())] * 2, abs=1e-3)
        found.add(text)
    assert {"att", "at", "two at", ""} <= found


def test_the_folder_follows_kaldis_conventions(lm, tmp_path):
    fstlm.write_graphs(lm, LEXICON, tmp_path)
    tokens, words = (read_symbols(tmp_path / name) for name in ("tokens.txt", "words.txt"))
    assert " ".join(tokens.values()) == "<eps> <blk> AH SIL T UW #0 #1 #2"
    assert (tmp_path / "disambig.int").read_text() == "6\n7\n8\n"
    assert [words[0], *[*words.values()][-3:]] == ["<eps>", "#0", "<s>", "</s>"]
    assert fstlm.load(tmp_path / "G.fst").score("two at") == pytest.approx(lm.score("two at"))

    def readings(name, *labels):
        typed = pynini.accep("".join(map(chr, labels)), token_type="byte")
        paths = (typed @ pynini.Fst.read(str(tmp_path / name))).paths()
        found = []
        while not paths.done():
            found.append([words[label] for label in paths.olabels() if label])
            paths.next()
        return sorted(found)

    assert readings("L.fst", 4, 5) == [["to"], ["two"]]
    assert readings("L_disambig.fst", 4, 5, 8, 6, 2, 7) == [["two", "#0", "a"]]
    assert readings("LG.fst", 4, 5, 8, 6, 6) == [["two"]]
    wanted = pynini.I_DETERMINISTIC | pynini.NO_I_EPSILONS | pynini.I_LABEL_SORTED
    assert pynini.Fst.read(str(tmp_path / "LG.fst")).properties(wanted, True) == wanted


def test_the_command_with_a_recognisers_own_labels(cli, tmp_path):
    fstlm.train(["see me", "me see it"], 2).save(tmp_path / "m.arpa")
    (tmp_path / "lexicon.txt").write_text("see\t1.0 S E E\nme\t1.0 M E\nme 0.5 M\nms 1 M S\n")
    labels = ["|", "E", "M", "S", "[PAD]"]
    (tmp_path / "vocab.json").write_text(json.dumps({name: labels.index(name) for name in labels}))
    given = "graph", "m.arpa", "--lexicon", "lexicon.txt", "--labels", "vocab.json", "-o", "a/b"
    warnings = cli(*given, "--silence", "|").stderr
    assert "lexicon lacks, such as 'it'" in warnings and "model lacks, such as 'ms'" in warnings
    words, frames = read_symbols(tmp_path / "a/b/words.txt"), [3, 1, 1, 4, 1, 0, 4, 0, 2, 0]
    found, cost = decode(tmp_path / "a/b/TLG.fst", 50 * np.eye(5)[frames] - 50)
    assert [words[label] for label in found] == ["see", "me"]
    score = fstlm.load(tmp_path / "m.arpa").score("see me")
    assert cost == pytest.approx(-math.log(10) * score + math.log(2), abs=1e-3)


@pytest.mark.parametrize(
    ("lexicon", "options", "problem"),
    [
        ({"TWO": ["T UW"]}, {}, "none of the words of the lexicon; .* case"),
        ({"two": ["t uw"]}, {"labels": LABELS}, "not labels.*: t uw; .* case"),
        ({"two": ["T <blk>"]}, {}, "are the blank: <blk>"),
        ({"two": ["T #1 UW"]}, {}, "'#1' is repeated or reserved"),
        ({"two": [""]}, {}, "empty pronunciation"),
        (LEXICON, {"labels": LABELS[1:]}, "--blank"),
        (LEXICON, {"labels": LABELS[::-1], "format": "k2"}, "blank in column 0"),
    ],
)
def test_mismatches_are_named_and_nothing_is_written(lm, tmp_path, lexicon, options, problem):
    with pytest.raises(fstlm.FstlmError, match=problem):
        fstlm.write_graphs(lm, lexicon, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_restricting_gives_all_the_probability_to_the_lexicons_words(lm, tmp_path):
    fstlm.write_graphs(lm, {"two": "T UW", "at": "AH T"}, tmp_path, restrict=True)
    grammar = fstlm.load(tmp_path / "G.fst")
    assert sum(grammar.prob(word, "two") for word in ("two", "at", "</s>")) == pytest.approx(1)


def test_an_input_is_not_overwritten(lm, tmp_path):
    (tmp_path / "tokens.txt").write_text("\n".join(LABELS))
    with pytest.raises(fstlm.FstlmError, match="also an input"):
        fstlm.write_graphs(lm, LEXICON, tmp_path, labels=tmp_path / "tokens.txt")


@pytest.mark.parametrize(
    "text",
    ["<blk>\nb\na\n", "a 2\nb 1\n<eps> 0\n#0 3\n", "<eps> 0\r\n<blk> 1\r\nb 2\r\na 3\r\n#0 4\r\n"],
)
def test_forms_of_label_file(tmp_path, text):
    (path := tmp_path / "tokens.txt").write_text(text)
    assert number_tokens("ab", path, None, "utf-8") == (["<eps>", "<blk>", "b", "a"], 1)


@pytest.mark.parametrize(
    "text",
    [
        "read R IY D\nread R EH D\n",
        ";;; CMUdict\nread  R IY D # a verb\nread(2)  R EH D\n",
        "\ufeffword,pronunciation\r\nread,R IY D\r\n\r\nread,R EH D",
        "read;1,0;R IY D\nread;1.0E+00;R\xa0EH D\n",
        "read\t1.0\tR IY D\nread\t1\tR EH D\n",
    ],
)
def test_forms_of_lexicon(tmp_path, text):
    (path := tmp_path / "lexicon.txt").write_text(text, "utf-8")
    assert read_pronunciations(path) == [("read", ("R", v, "D"), 1) for v in ("IY", "EH")]


@pytest.mark.parametrize("line", ["c", "c 0.5", "c K", "c K AE", "c 0.0 K", "c 1.5 K", "c nan K"])
def test_a_bad_line_of_a_lexicon_is_named(tmp_path, line):
    (path := tmp_path / "lexiconp.txt").write_text(f"a 1.0 AH\nb 0.5 B\n{line}\n")
    with pytest.raises(fstlm.FstlmError, match="line 3"):
        read_pronunciations(path)
