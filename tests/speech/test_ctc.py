import math
import subprocess
import sys

import numpy as np
import pytest

import fstlm
from fstlm import CtcDecoder, FstlmError

SENTENCES = ["the red fox", "a sunny day", "the car is red", "a cart", "a card", "we saw the cat"]
LM = fstlm.train(SENTENCES * 2, smoothing="witten-bell")
BLANK = "<pad>"


def texts(results):
    return [result.text for result in results]


def places(result):
    return [word[:3] for word in result.words]


@pytest.fixture(scope="module")
def decoder(letters):
    return CtcDecoder(letters, LM)


def test_doubtful_spaces_are_kept(decoder, frames):
    space = {"|": 0.45, BLANK: 0.55}
    [best] = decoder.decode(frames([*"the", space, *"red", space, *"fox"]))
    assert best.text == "the red fox"
    assert places(best) == [("the", 0, 2), ("red", 4, 6), ("fox", 8, 10)]
    assert best.acoustic_cost == pytest.approx(-2 * math.log(0.45))
    assert best.language_cost == pytest.approx(-LM.score("the red fox") * math.log(10))
    weight, word, _, letter = decoder.weights.values()
    assert best.cost == pytest.approx(
        best.acoustic_cost + weight * best.language_cost - 3 * word - 9 * letter
    )


@pytest.mark.parametrize("word", ["dashwood", "zzyzx", "sunnyday", "su", "sunny" * 30])
def test_a_clear_word_that_the_model_lacks_comes_through(decoder, frames, word):
    rows = np.logaddexp(frames(f"we saw {word} the cat"), -14)
    assert texts(decoder.decode(rows)) == [f"we saw {word} the cat"]


@pytest.mark.parametrize("boost", [0, 5, 1000])
@pytest.mark.parametrize("lm", [LM, fstlm.train(["the car"], 1, "witten-bell"), None])
def test_a_hotword_that_cannot_be_said_changes_nothing(letters, frames, lm, boost):
    rows = frames([*"car", {"t": 0.9999, BLANK: 0.0001}, BLANK])
    [best] = CtcDecoder(letters, lm, hotwords={"card": boost}).decode(rows)
    assert (best.text, best.boost) == ("cart", 0)


def test_a_boost_is_reported_apart(decoder, frames):
    rows = frames([*"a|car", {"d": 0.9, "t": 0.1}])
    [plain] = decoder.decode(rows)
    for boost in (0, 1, 5):
        [best] = decoder.with_hotwords({"card": boost}).decode(rows)
        assert (best.text, best.boost) == ("a card", boost)
        assert best[2:4] == pytest.approx(plain[2:4])
        assert best.cost == pytest.approx(plain.cost - boost)


def test_a_hotword_may_be_new_and_keeps_its_capitals(decoder, frames):
    rows = frames([*"the|", {"c": 0.55, "k": 0.45}, *"at"])
    assert texts(decoder.with_hotwords(["Kat"]).decode(rows)) == ["the Kat"]
    assert texts(decoder.decode(rows)) == ["the cat"]


def test_a_phrase_is_boosted_only_as_a_whole(decoder, frames):
    hot, doubt = decoder.with_hotwords({"red cart": 9}), [*"|car", {"d": 0.8, "t": 0.2}]
    [whole], [part] = (hot.decode(frames([*first, *doubt])) for first in ("red", "the"))
    assert (whole.text, whole.boost, part.text, part.boost) == ("red cart", 9, "the card", 0)


def test_pieces_give_words_their_frames(frames):
    labels = ["<blank>", "<unk>", "▁sun", "ny", "▁day", "▁"]
    rows = frames(["▁sun", "ny", "<blank>", "▁day", "▁day", "<blank>"], labels)
    for lm in (None, fstlm.train(["sunny day"], smoothing="witten-bell")):
        [best] = CtcDecoder(labels, lm).decode(rows)
        assert places(best) == [("sunny", 0, 1), ("day", 3, 4)]


def test_word_pieces(frames):
    labels = ["[PAD]", "[UNK]", "sun", "##ny", "day"]
    assert texts(CtcDecoder(labels).decode(frames(["sun", "##ny", "day"], labels))) == ["sunny day"]


def test_a_model_at_weight_zero_is_as_none():
    labels, lm = ["", " ", "ch", "é", "c", "h"], fstlm.train(["ché ch", "hé"], 2, "witten-bell")
    rows = np.random.default_rng(0).normal(size=(6, 6))
    found = CtcDecoder(labels, lm, lm_weight=0).decode(rows, 10)
    assert len(found) == 10
    assert found == CtcDecoder(labels).decode(rows, 10)


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
@pytest.mark.parametrize("labels_case", [str.lower, str.upper])
def test_words_come_in_the_models_case(letters, frames, case, labels_case):
    lm = fstlm.train(list(map(case, SENTENCES)), smoothing="witten-bell")
    vocabulary = {labels_case(label): column for column, label in reversed([*enumerate(letters)])}
    [best] = CtcDecoder(vocabulary, lm).decode(frames([*"the|r", {"a": 0.6, "e": 0.4}, "d"]))
    assert best.text == case("the red")


@pytest.mark.parametrize("seed", range(3))
def test_of_ten_homophones_the_likeliest_wins_and_all_are_listed(frames, seed):
    words, labels = [f"w{n}" for n in range(10)], ["<blk>", "T", "UW"]
    lm = fstlm.train([w for n, w in enumerate(words) for _ in range(2**n)], 1, "mle")
    lexicon = {str(word): [["T", "UW"]] for word in np.random.default_rng(seed).permutation(words)}
    decoder, rows = CtcDecoder(labels, lm, lexicon=lexicon), frames(["T", "UW", "UW"], labels)
    assert texts(decoder.decode(rows)) == ["w9"]
    assert texts(decoder.decode(rows, 10)) == words[::-1]


def test_a_lexicon_may_be_a_file_in_another_case_with_new_words(frames, tmp_path):
    (path := tmp_path / "lexicon").write_text("THE DH AH\nRED R EH D\nREAD R EH D\nED EH D\n")
    labels = ["<pad>", "DH", "AH", "R", "EH", "D"]
    rows = frames(["DH", "AH", "AH", BLANK, "R", "EH", "D", BLANK, "EH", "D", "D"], labels)
    decoder = CtcDecoder(labels, LM, lexicon=path)
    assert places(decoder.decode(rows)[0]) == [("the", 0, 2), ("red", 4, 6), ("ED", 8, 10)]
    with pytest.raises(FstlmError, match="no words of the lexicon fit frames 0 to 2"):
        decoder.decode(rows[2:5])
    with pytest.raises(FstlmError, match="lacks the hotword 'fox'"):
        decoder.with_hotwords(["fox"])


def test_confidence_is_a_words_share_of_the_readings(decoder, frames):
    first, second = decoder.decode(frames([*"a|car", {"d": 0.7, "t": 0.3}]), 2)
    assert [word.confidence for word in first.words] == pytest.approx([1, 0.7], abs=1e-4)
    assert second.words[1].confidence == pytest.approx(0.3, abs=1e-4)


def test_a_character_model_serves_with_or_without_spaces(letters, frames):
    lm = fstlm.train(SENTENCES, 4, "witten-bell", tokens="chars")
    rows = frames([*"the|r", {"a": 0.6, "e": 0.4}, *"d|jug"])
    assert places(CtcDecoder(letters, lm).decode(rows)[0])[1:] == [("red", 4, 6), ("jug", 8, 10)]
    labels, lm = ["<pad>", *"你好号吗"], fstlm.train(["你好"] * 3, 2, "witten-bell", tokens="chars")
    [best] = CtcDecoder(labels, lm).decode(frames(["你", {"号": 0.6, "好": 0.4}, "吗"], labels))
    assert (best.text, places(best)[1]) == ("你好吗", ("好", 1, 1))


@pytest.mark.parametrize(
    ("labels", "options", "blank"),
    [
        (["a", "|", "[UNK]", "[PAD]"], {}, 3),
        (["-", "|", "a", "b"], {}, 0),
        (["a", " ", "b"], {}, 3),
        (["a", "ε", "b", " "], {"blank": 1}, 1),
    ],
)
def test_the_blank_is_found(labels, options, blank):
    a = labels.index("a")
    assert texts(CtcDecoder(labels, **options).decode(np.eye(4)[[a, a, blank, a]])) == ["aa"]


def test_logits_probabilities_and_other_types_give_the_same(decoder, frames):
    rows = frames([*"a|car", {"d": 0.7, "t": 0.3}])
    forms = [rows + 7, np.exp(rows), np.asfortranarray(rows, float), rows[None], rows.tolist()]
    for form in forms:
        assert decoder.decode(form)[0][2:] == pytest.approx(decoder.decode(rows)[0][2:], abs=1e-4)


def test_a_tensor_will_do(decoder, frames):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(frames("a cat"), dtype=torch.bfloat16, requires_grad=True)
    assert texts(decoder.decode(tensor)) == ["a cat"]
    assert texts(decoder.decode_batch(tensor[None], lengths=torch.tensor([2]))[0]) == ["a"]


@pytest.mark.parametrize("said", [[], [BLANK] * 5, ["|", BLANK, "|", "<unk>"]])
def test_silence_is_the_empty_sentence(decoder, frames, said):
    [best] = decoder.decode(frames(said))
    assert (best.text, best.words, best.acoustic_cost) == ("", (), pytest.approx(0))
    assert best.language_cost == pytest.approx(-LM.score("") * math.log(10))


def test_a_batch_is_each_utterance_in_order(decoder, frames):
    utterances = list(map(frames, SENTENCES))
    assert decoder.decode_batch(utterances, 2) == [decoder.decode(rows, 2) for rows in utterances]
    with pytest.raises(FstlmError, match="utterance 1: frame 0 holds NaN"):
        decoder.decode_batch([utterances[0], np.nan * utterances[1]])


def test_tuning_lowers_a_weight_that_overrules_the_speaker(letters, frames):
    heavy, rows = (
        CtcDecoder(letters, LM, lm_weight=1),
        frames([*"the|ca", {"t": 0.97, "r": 0.03}, *"|is"]),
    )
    assert texts(heavy.decode(rows)) == ["the car is"]
    tuned = heavy.tune([rows], ["The cat is."])
    assert texts(tuned.decode(rows)) == ["the cat is"]
    assert CtcDecoder(letters, LM, **tuned.weights).decode(rows) == tuned.decode(rows)
    assert heavy.weights["lm_weight"] == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": []}, "must be strings"),
        ({"labels": {"a": 0, "b": 2}}, "numbered from 0 to 1"),
        ({"labels": ["<pad>", "|"]}, "spells anything"),
        ({"labels": ["<pad>", "|", *"абв"]}, "cannot spell most of the model's words"),
        ({"labels": ["<pad>", "DH", "AH", "EH", "R", "D", "K", "T"]}, "lexicon="),
        ({"lm": "model.arpa"}, "fstlm.load"),
        ({"blank": 99}, "blank's column"),
        ({"lm_weight": -1}, "weight must be"),
        ({"hotwords": "card"}, "must be a list"),
        ({"hotwords": [" "]}, "not a word"),
        ({"hotwords": {"card": math.nan}}, "boost of 'card'"),
        ({"hotwords": ["r2d2"]}, "no label spells the '2'"),
        ({"lexicon": {"red": ["R EH D"]}}, "has 'R' in 'red'"),
        ({"lexicon": {"rot": ["r o t"]}}, "none of the lexicon's words"),
    ],
)
def test_bad_settings_are_refused(letters, changes, message):
    with pytest.raises(FstlmError, match=message):
        CtcDecoder(**{"labels": letters, "lm": LM} | changes)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.zeros((32, 5)), "transpose it"),
        (np.zeros((5, 31)), "31 columns, and there are 32 labels"),
        (np.zeros((2, 5, 32)), "decode_batch several"),
        ("speech.wav", "array of numbers"),
        ([[0], [0, 1]], "array of numbers"),
        (np.full((3, 32), -np.inf), "frame 0 holds NaN or infinity, or gives"),
    ],
)
def test_bad_frames_are_refused(decoder, rows, message):
    with pytest.raises(FstlmError, match=message):
        decoder.decode(rows)


def test_pynini_is_not_needed(decoder, frames):
    decoder.with_hotwords(["a cat"]).decode(frames("a dog"))
    code = (
        "import sys, fstlm; sys.modules['pynini'] = None; lm = fstlm.train(['a'], 1, 'mle'); "
        "print(fstlm.CtcDecoder('_ a', lm, hotwords=['aa']).decode([[0, 0, 1]])[0].text)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "a\n"
