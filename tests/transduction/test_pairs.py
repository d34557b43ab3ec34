import math
import pickle
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fstlm
from fstlm import FstlmError, FstlmWarning, limits, store

SOUNDS = {"sh": "SH", "x": "K S", "ee": "IY", "t": "T", "m": "M", "o": "AA", "c": "K", "b": "B"}
WORDS = ["the", "modern", "burn", "corner", "same", "time", "home", "Mill", "turn", "in", "1st"]


def made_up(count, seed):
    """`a` is long before a consonant and a silent `e`, and otherwise short."""
    rng, pairs = random.Random(seed), []
    for _ in range(count):
        start, last, silent = rng.choices(list(SOUNDS), k=3), rng.choice("tmb"), rng.random() < 0.5
        said = [*map(SOUNDS.get, start), "EY" if silent else "AE", SOUNDS[last]]
        pairs.append(("".join([*start, "a", last, "e" * silent]), " ".join(said)))
    return pairs


def scanned(count, seed, words=WORDS):
    rng = random.Random(seed)
    lines = [" ".join(rng.choices(words, k=5)) + "." for _ in range(count)]
    return [(line.replace("m", "rn", 1).replace("t", "I", 1), line) for line in lines]


def best(model, text):
    return model.transduce(text)[0].text


@pytest.fixture(scope="module")
def spoken():
    return fstlm.train_pairs(made_up(300, 0), intended_tokens="whitespace", order=4)


@pytest.fixture(scope="module")
def ocr():
    corpus = [line for _, line in scanned(60, 1, [*WORDS, "mint", "mother", "hornet", "été"])]
    return fstlm.train_pairs(scanned(130, 0), text=corpus, text_order=4)


def test_unseen_words_are_pronounced_and_spelled(spoken):
    words, said = zip(*made_up(40, 1), strict=True)
    guesses = (found.text for [found] in spoken.transduce_batch(words))
    assert sum(map(str.__eq__, guesses, said, strict=True)) >= 38
    assert best(spoken.invert(), "SH IY K S EY T") == "sheexate"
    assert best(spoken.invert().invert(), "sheexat") == "SH IY K S AE T"


def test_the_window_looks_ahead_where_the_n_grams_cannot():
    pairs = made_up(300, 0)
    for window, expected in (True, ["EY", "AE"]), (False, None):
        model = fstlm.train_pairs(pairs, intended_tokens="whitespace", order=1, window=window)
        vowels = [best(model, word).split()[3] for word in ("tomabe", "tomab")]
        assert vowels == (expected or vowels[:1] * 2)


def test_the_windows_costs_are_a_distribution_over_each_symbols_units(spoken):
    groups = spoken.units.groups_of("eat\n")
    places, _ = spoken.units.matches(list("eat\n"), groups)
    costs = spoken.window.costs(spoken.units, groups)
    for place in range(4):
        assert sum(math.exp(-cost) for cost in costs[places == place]) == pytest.approx(1, abs=1e-5)


def test_the_text_settles_words_that_the_pairs_lack(ocr):
    assert best(ocr, "Ihe rnother hornet in Mill.") == "the mother hornet in Mill."
    assert ocr.info()["weights"]["text"] > 0


def test_an_unseen_symbol_is_copied_and_counted(ocr):
    with pytest.warns(FstlmWarning, match="never had 'é', '#'; 3 such symbol.s. were copied"):
        assert best(ocr, "Ihe été #") == "the été #"


@pytest.mark.parametrize("word", ["cab", "CÁB"])
def test_a_known_letter_stands_in_for_its_other_case_or_its_accent(word):
    pairs = [("CAT", "K AE T"), ("BAT", "B AE T"), ("TAB", "T AE B"), ("AT", "AE T")]
    assert best(fstlm.train_pairs(pairs, intended_tokens="whitespace"), word) == "K AE B"


def test_a_letter_without_a_stand_in_is_named_and_skipped():
    model = fstlm.train_pairs([(list("CAT"), ["K", "AE", "T"])], intended_tokens="whitespace")
    with pytest.warns(FstlmWarning, match="never had 'ß'; 1 such symbol.s. were skipped"):
        assert best(model, "caß") == "K AE"


@settings(max_examples=30, deadline=None, derandomize=True)
@given(lines=st.lists(st.text("aeshxtIrn .\t\n\0é<", max_size=10), max_size=4))
def test_a_batch_agrees_with_single_lines_and_with_n_best_lists(spoken, ocr, lines):
    for model in spoken, ocr, ocr.invert():
        for line, [found] in zip(lines, model.transduce_batch(lines), strict=True):
            [alone], listed = model.transduce(line), model.transduce(line, 4)
            texts, costs = zip(*listed, strict=True)
            assert found.cost == pytest.approx(alone.cost, abs=1e-3)
            assert costs[0] <= found.cost + 1e-3
            assert len(set(texts)) == len(texts)
            assert sorted(costs) == pytest.approx(costs, abs=1e-3)


def test_a_long_batch_keeps_its_order_on_any_number_of_threads(ocr):
    observed, intended = zip(*scanned(300, 2), strict=True)
    found = ocr.transduce_batch([*observed, ""], threads=2)
    assert [one.text for [one] in found] == [*intended, ""]
    assert found == ocr.transduce_batch([*observed, ""], threads=1)


def shortest(pynini, text, *machines, tokens="utf8"):
    lattice = pynini.accep(text, token_type=tokens)
    for machine in machines:
        lattice = lattice @ machine
    path = pynini.shortestpath(lattice)
    return path.project("output"), float(pynini.shortestdistance(path, reverse=True)[path.start()])


def test_the_search_agrees_with_pynini_in_both_directions(spoken):
    pynini = pytest.importorskip("pynini")
    forward, backward = spoken.invert().invert(), spoken.invert()
    fst = spoken.to_fst(expand=True)
    for word, said in made_up(10, 3):
        path, cost = shortest(pynini, word, fst)
        found = path.rmepsilon().string(fst.output_symbols()), pytest.approx(cost, abs=1e-3)
        assert forward.transduce(word) == [found]
        path, cost = shortest(pynini, said, pynini.invert(fst), tokens=fst.output_symbols())
        assert backward.transduce(said) == [(path.string("utf8"), pytest.approx(cost, abs=1e-3))]


def test_the_text_model_composes_as_pynini_composes_it(ocr):
    pynini = pytest.importorskip("pynini")
    machines = ocr.to_fst(expand=True), ocr.text_fst(expand=True)
    path, cost = shortest(pynini, "Ihe rnint.", *machines)
    assert ocr.transduce("Ihe rnint.") == [(path.string("utf8"), pytest.approx(cost, abs=1e-3))]


def test_saved_models_are_the_same(spoken, ocr, tmp_path):
    for model, text in (spoken, "shame"), (ocr, "Ihe horne."), (spoken.invert(), "M EY T"):
        model.save(tmp_path / "m.fstlm")
        for copy in fstlm.load(tmp_path / "m.fstlm"), pickle.loads(pickle.dumps(model)):
            assert (copy.transduce(text, 3), copy.info()) == (
                model.transduce(text, 3),
                model.info(),
            )


@pytest.mark.parametrize("name", ["units", "window"])
def test_parts_that_do_not_fit_together_are_refused(spoken, ocr, name, tmp_path):
    part = spoken.to_part()
    part.parts[name] = fstlm.train_pairs(scanned(5, 0)).to_part().parts[name]
    store.save(tmp_path / "m.fstlm", part)
    with pytest.raises(FstlmError, match="is damaged"):
        fstlm.load(tmp_path / "m.fstlm")


def test_a_dictionary_is_read_as_cmudict_writes_it(tmp_path):
    lines = [";;; # a licence"] * 9 + ["READ  R IY1 D", "READ(1)  R EH1 D # past", "A  AH0"]
    (path := tmp_path / "cmudict").write_text("\n".join([*lines, ";SEMI  S EH1 M IY0"]))
    model = fstlm.train_pairs(path)
    assert {found.text for found in model.transduce("read", 2)} == {"R IY1 D", "R EH1 D"}
    assert model.info()["pairs"] == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("\tnothing", "line 3: one side is empty; 1 such pair"),
        ("a" * 1001 + "\tb", "1 pair.s. are too long to align.* 1,001 .* limit is 1,000"),
    ],
)
def test_unusable_pairs_are_skipped_and_counted(line, message, tmp_path):
    (path := tmp_path / "p.tsv").write_text(f"Ihe\tthe\nrnat\tmat\n{line}\n")
    with pytest.warns(FstlmWarning, match=message):
        assert fstlm.train_pairs(path).info()["pairs"] == 2


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("a\tb\nc\td\nno tab here\n", {}, "line 3: expected observed TAB intended"),
        ("", {}, "has no pairs"),
        ("a" * 1001 + "\tb", {}, "too long to align"),
        ("a\tb", {"observed_tokens": "words"}, "choose from chars, whitespace"),
        ("a\tb", {"order": 0}, "the order must be from 1"),
        ("a\tb", {"text": [" "]}, "the corpus has no words"),
        ("a\tb", {"text_order": 5}, "give a corpus"),
    ],
)
def test_bad_input_is_named(content, options, message, tmp_path):
    (path := tmp_path / "p.tsv").write_text(content)
    with pytest.raises(FstlmError, match=message):
        fstlm.train_pairs(path, **options)


@pytest.mark.parametrize("header", ["intended\tobserved", "Ground truth\tOCR"])
def test_a_header_may_swap_the_columns(header, tmp_path):
    (path := tmp_path / "p.tsv").write_text(f"{header}\nthe\tIhe\n")
    model = fstlm.train_pairs(path)
    assert (best(model, "Ihe"), model.info()["pairs"]) == ("the", 1)


def test_a_line_past_the_limit_is_refused(spoken):
    with pytest.raises(FstlmError, match="the limit is 100,000"):
        spoken.transduce("a" * (limits.TRANSDUCED_CHARS + 1))


def test_the_commands(cli, tmp_path):
    (tmp_path / "p.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in made_up(100, 0)))
    tokens = "--intended-tokens", "whitespace"
    cli("train-pairs", "p.tsv", *tokens, "-o", "m.fstlm")
    done = cli("transduce", "m.fstlm", "--invert", "-n", 2, "--costs", stdin="T AA M EY T\n\nB\n")
    rows = [line.split("\t") for line in done.stdout.splitlines()]
    assert [row[0] for row in rows] == ["tomate", "", "b"]
    assert float(rows[0][1]) < float(rows[0][3])
    assert "joint n-gram model alone" in cli("train-pairs", "p.tsv", *tokens, "-o", "m.att").stderr
    assert "\tx\tK\t" in (tmp_path / "m.att").read_text()
