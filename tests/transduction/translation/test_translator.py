import math
import pickle
import random
import re
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fstlm
from fstlm import FstlmError, FstlmWarning, limits, store
from fstlm.transduction.translation.features import Features
from fstlm.transduction.translation.lattice import WINDOW
from fstlm.transduction.translation.phrase_pairs import EARLY, LATE, STAY

NOUNS = {"chat": "cat", "chien": "dog", "cheval": "horse", "garçon": "boy", "roi": "king"}
COLOURS = {"noir": "black", "rouge": "red", "vert": "green"}
VERBS = {"voit": "sees", "suit": "follows", "se souvient d'": "remembers", "regarde": "looks at"}


def made_up(count, seed=0):
    """French puts a colour after its noun. No king is ever green."""
    rng, pairs = random.Random(seed), []

    def thing():
        noun, colour = rng.choice(list(NOUNS)), rng.choice(["", "", "", *COLOURS])
        if not colour or (noun, colour) == ("roi", "vert"):
            return f"un {noun}", f"a {NOUNS[noun]}"
        return f"un {noun} {colour}", f"a {COLOURS[colour]} {NOUNS[noun]}"

    for _ in range(count):
        parts = [thing(), rng.choice(list(VERBS.items())), thing()][: rng.choice([1, 3, 3])]
        pairs.append(tuple(map(" ".join, zip(*parts, strict=True))))
    return pairs


@pytest.fixture(scope="module")
def model():
    return fstlm.train_translation(made_up(300))


def best(model, text):
    return model.transduce(text)[0].text


def test_it_translates_new_sentences(model):
    assert all(best(model, french) == english for french, english in made_up(40, seed=1))


def test_it_swaps_words_that_it_never_saw_together(model):
    assert model.look_up("roi vert") == []
    assert best(model, "un roi vert regarde un chat") == "a green king looks at a cat"
    sources = " ".join(phrase.source for phrase in model.explain("un roi vert"))
    assert sources == "un vert roi"


@pytest.mark.parametrize("word", ["Zoë", "<s>", "</s>", "<unk>", "[x]\\", "dog", "\udc80"])
def test_an_unknown_word_passes_through(model, word):
    text = f"{word} voit un chat {word}"
    assert best(model, text) == model.transduce(text, 3)[0].text == f"{word} sees a cat {word}"
    assert model.look_up(word) == []


def test_blank_lines_spacing_and_decomposed_accents(model):
    found = model.transduce_batch(["", " \t", " un\u00a0 garc\u0327on\r"], 2)
    assert [outputs[0].text for outputs in found] == ["", "", "a boy"]
    assert len(found[0]) == 1


def test_the_table_can_be_read(model):
    first, *rest = model.look_up("se souvient d'")
    assert (first.target, first.probability) == ("remembers", pytest.approx(1, abs=0.1))
    assert sum(phrase.probability for phrase in [first, *rest]) <= 1.001


def every_output(model, sentence):
    """By listing every path, with G's cost from scoring the whole output."""
    options, weights, lowest = sentence.options, model.weights, {}
    spans = list(zip(options.start.tolist(), options.end.tolist(), strict=True))[:-1]

    def starting(place):
        return [(row, end) for row, (start, end) in enumerate(spans) if start == place]

    def cost(row, move):
        return options.features[row] @ weights + weights.order * options.moves[row, move]

    def walk(place, rows, paid):
        if place == len(sentence.words):
            text = sentence.spelled(options.targets[rows])
            total = paid - math.log(10) * model.lm.score(text)
            lowest[text] = min(total, lowest.get(text, math.inf))
        for row, end in starting(place):
            walk(end, [*rows, row], paid + cost(row, STAY))
            swap = weights.swaps + weights.distance * (end - place) + cost(row, LATE)
            for other, last in starting(end):
                if last - place <= WINDOW:
                    walk(last, [*rows, other, row], paid + swap + cost(other, EARLY))

    walk(0, [], 0.0)
    return lowest


@given(st.lists(st.sampled_from(["un", "chat", "roi", "vert", "regarde", "se", "X"]), max_size=4))
def test_the_search_agrees_with_listing_every_path(model, words):
    sentence = model._sentence(" ".join(words))
    expected = every_output(model, sentence)
    searched = sentence.search(model.weights, math.inf, keep_steps=True)
    found = list(islice(sentence.outputs(searched), 20))
    assert [one.cost for one in found] == pytest.approx(sorted(expected.values())[:20], abs=1e-3)
    assert dict(found) == pytest.approx({one.text: expected[one.text] for one in found}, abs=1e-3)
    assert len(dict(found)) == len(found)
    assert model.transduce(" ".join(words))[0].cost == pytest.approx(found[0].cost, abs=1e-3)


def test_threads_files_and_pickles_change_nothing(model, tmp_path):
    lines = [french for french, _ in made_up(40, seed=2)]
    expected = model.transduce_batch(lines, 2, threads=1)
    model.save(tmp_path / "m.fstlm")
    for copy in (fstlm.load(tmp_path / "m.fstlm"), pickle.loads(pickle.dumps(model))):
        assert copy.transduce_batch(lines, 2, threads=3) == expected
        assert copy.info() == model.info()


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("targets", lambda a: a + 200),
        ("targets", np.ones_like),
        ("targets", lambda a: a[:, :2]),
        ("first", lambda a: a + 1),
        ("sources", lambda a: a[::-1]),
        ("features", lambda a: np.full_like(a, np.nan)),
    ],
)
def test_an_inconsistent_file_is_refused(model, tmp_path, name, spoil):
    part = model.to_part()
    part.parts["table"].arrays[name] = spoil(part.parts["table"].arrays[name])
    store.save(tmp_path / "m.fstlm", part)
    with pytest.raises(FstlmError, match="damaged"):
        fstlm.load(tmp_path / "m.fstlm")


@pytest.mark.parametrize("ending", ["", " indeed"])
def test_tuning_learns_what_the_held_out_pairs_prefer(ending):
    pairs = [(f, e + " indeed" * (n % 2)) for n, (f, e) in enumerate(made_up(200))]
    liked = [(f, e + ending) for f, e in made_up(40, seed=3)]
    tuned = fstlm.train_translation(pairs, held_out=liked)
    assert sum(best(tuned, f) == e + ending for f, e in made_up(20, seed=5)) >= 18


@pytest.mark.parametrize("word", ["sees", "spots"])
def test_more_text_settles_a_choice(word):
    pairs = [(f, e.replace("sees", choice)) for f, e in made_up(99) for choice in ("sees", "spots")]
    model = fstlm.train_translation(pairs, text=[f"a cat {word} a king"] * 20)
    assert best(model, "un chat voit un roi") == f"a cat {word} a king"


def test_enough_pairs_tune_the_weights_and_are_all_used():
    model = fstlm.train_translation([*made_up(599), ("un lion", "a big-cat")])
    assert model.info()["held_out_pairs"] == 60
    assert model.info()["held_out_bleu"] > 95
    assert best(model, "un lion") == "a big-cat"


def test_one_pair_is_enough_but_too_few_to_tune():
    with pytest.warns(FstlmWarning) as warnings:
        model = fstlm.train_translation([("Bonjour, Paul!", "Hello, Paul!")], tokens="words")
    assert any("not tuned" in str(warning.message) for warning in warnings)
    assert (best(model, "Bonjour, Paul!"), model.weights) == ("Hello , Paul !", Features())


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        (("un " * (limits.ALIGNED_WORDS + 1), "a"), r"2 pair\(s\) have a side with over 100 words"),
        (("<s> </s>", "a"), "or with none"),
        (("un", " "), r"one side is empty; 2 such pair\(s\)"),
    ],
)
def test_a_pair_that_cannot_be_aligned_is_skipped_and_counted(pair, message):
    with pytest.warns(FstlmWarning, match=message):
        assert fstlm.train_translation([*made_up(5), pair, pair]).info()["pairs"] == 5
    with pytest.raises(FstlmError):
        fstlm.train_translation([pair])


def test_bad_arguments_are_named(model):
    with pytest.raises(FstlmError, match="whitespace, words"):
        fstlm.train_translation(made_up(5), tokens="chars")
    with pytest.raises(FstlmError, match="the order"):
        fstlm.train_translation(made_up(5), order=0)
    with pytest.raises(FstlmError, match="each sentence on a line"):
        model.transduce("un " * (limits.TRANSLATED_WORDS + 1))
    with pytest.raises(FstlmError, match="must be a string"):
        model.explain(["un"])


def test_the_experiment_shows_what_each_part_adds(monkeypatch, capsys):
    pytest.importorskip("sacrebleu")
    from grammars import corpora, translation

    test = [*made_up(20, seed=4), ("un roi vert voit un chat", "a green king sees a cat")]
    monkeypatch.setattr(corpora, "parliament", lambda: (made_up(300), test))
    translation.main()
    by_word, in_order, whole = map(float, re.findall(r"([\d.]+) BLEU", capsys.readouterr().out))
    assert by_word < in_order < whole == 100


def test_the_commands(cli, tmp_path):
    (tmp_path / "p.tsv").write_text("".join(f"{f}\t{e}\n" for f, e in made_up(300)), "utf-8")
    cli("train-translation", "p.tsv", "-o", "m.fstlm")
    done = cli("transduce", "m.fstlm", stdin="un roi vert\n\nMax voit un chien")
    assert done.stdout == "a green king\n\nMax sees a dog\n"
    assert "phrase-based translator" in cli("info", "m.fstlm").stdout
    with pytest.raises(fstlm.FstlmError, match="save this model as"):
        fstlm.load(tmp_path / "m.fstlm").save(tmp_path / "m.fst")
    untabbed = "un chat\ta cat\nun roi\ta king\nun chien a dog\n"
    done = cli("train-translation", "-", "-o", "n.fstlm", stdin=untabbed, ok=False)
    assert "line 3: expected source TAB target" in done.stderr
