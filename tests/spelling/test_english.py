import html
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import fstlm
from fstlm import channels
from fstlm.spelling.lookup.candidates import NO_CANDIDATES


@pytest.fixture(scope="module")
def english():
    return fstlm.Corrector.english()


@pytest.fixture(scope="module")
def noisy(english, treebank):
    lines = [line.strip() for line in treebank["valid"] if not set(line) & set("<N'")][:600]
    typed = channels.sample(english.speller.channel, "\n".join(lines), rate=0.04, seed=1)
    return list(zip(typed.split("\n"), lines, strict=True))


@pytest.mark.parametrize(
    ("typed", "intended"),
    [
        ("It took a lot of effert.", "It took a lot of effort."),
        ("Wait, the trian is late!", "Wait, the train is late!"),
        ("Gate 12B opens at 6:45 tomorow", "Gate 12B opens at 6:45 tomorrow"),
        ("Teh WROLD is round", "The WORLD is round"),
        ("caf\xe9 wrnog", "caf\xe9 wrong"),
        ("cafe\u0301 wrnog", "cafe\u0301 wrong"),
        ("a cup of tez", "a cup of tea"),
        ("nine or tez", "nine or ten"),
        ("I got a letter form home", "I got a letter from home"),
        ("please open thedoor", "please open the door"),
        ("I saw it yester day", "I saw it yesterday"),
        ("it may be neccessary to wait", "it may be necessary to wait"),
        ("a new carpit", "a new carpet"),
        ("I thort it was enuf", "I thought it was enough"),
        ("I dont know, and im tired", "I don't know, and I'm tired"),
        ("It’s true, I dont know", "It’s true, I don’t know"),
        ("we flew to austrailia", "we flew to Australia"),
        ("my favourit colour", "my favourite colour"),
        (
            'He said "mais le chef est parti" and lefft.',
            'He said "mais le chef est parti" and left.',
        ),
        ("Each namepsace holds one setting.", "Each namespace holds one setting."),
        (
            "Its a nice day and your going to love it.",
            "It's a nice day and you're going to love it.",
        ),
        ("Whats the time?", "What's the time?"),
        ("You should of told me.", "You should have told me."),
        ("Every body knows some thing about him self.", "Everybody knows something about himself."),
        ("It is on the the table.", "It is on the table."),
        ("Please send your résummé today.", "Please send your résumé today."),
        ("a cup of\r\ntez", "a cup of\r\ntea"),
        ("\ufeffTeh end\n", "\ufeffThe end\n"),
        (
            "Run `teh x`, see [teh](teh) or **teh rest**",
            "Run `teh x`, see [teh](teh) or **the rest**",
        ),
    ],
)
def test_corrections(typed, intended):
    assert fstlm.correct(typed) == intended


@pytest.mark.parametrize(
    "text",
    [
        'She said ("fine"),  then left.',
        "we can't stay",
        "we can’t stay",
        "see [1] and a]b 🙂",
        "mail jo@exmaple.org about src/mian.py",
        "q" * 5000,
        "the cart was full",
        "they maximise the colour",
        "they maximize the color",
        "the hatchlings and pastoralists use biodiesel",
        "Ms Turley met Mr Cochrane",
        "let x be the s of t",
        "an n-gram model of a million n-grams",
        "native add-ons read stdio and set errno",
        'a fix for the "--dest-os" option (Andreas Madsen)',
        "what the fuck is this shit",
        "Wir haben den Zug verpasst und sind dann nach Hause gegangen.",
        "Het is een mooie dag om naar het strand te gaan.",
        "Lorem ipsum dolor sit amet, consectetur adipiscing elit.",
        "They left en masse.",
        "There was no mens rea.",
        "Each varint holds one of the ids, as semver requires.",
        "The oled panel has four cpus.",
        "Install it with pip or uv.",
        "The flax is retted in ponds.",
        "Thi Bae joined us on Monday.",
        "She had had enough, and said that that was all.",
        "I'm goin' home an' that's that",
        "",
    ],
)
def test_right_text_is_left_alone(text):
    assert fstlm.correct(text) == text


def test_offensive_words_are_never_suggested(english):
    for typed, offensive in (("fukc", "fuck"), ("whroe", "whore"), ("basterds", "bastards")):
        assert offensive not in english.suggest(typed, 100)
        assert offensive not in english.correct(f"the {typed}")


def test_no_inflection_of_an_offensive_word_is_suggested(english):
    for offensive in ("whores", "whoring", "fucked", "fuckers", "shitting", "faggots", "sluts"):
        slips = [offensive[:n] + offensive[n + 1 :] for n in range(len(offensive))]
        assert all(offensive not in listed for listed in english.suggest_batch(slips, 100))


@pytest.mark.parametrize(
    ("typed", "intended"), [("inteface", "interface"), ("vestigal", "vestigial")]
)
def test_one_mistake_is_mended_in_a_long_clean_page(english, typed, intended):
    page = "The server reads its settings when it starts. Each request has its own log. " * 200
    text = page + "This {} code is kept for older programs. " + page
    assert english.correct(text.format(typed)) == text.format(intended)


def test_a_line_end_is_never_removed(english):
    assert english.correct("I saw it yester\nday").count("\n") == 1


def test_lines_are_documents_only_when_asked(english):
    assert english.correct("nine or\ntez") == "nine or\nten"
    assert english.correct("nine or\ntez", lines=True) == "nine or\n" + english.correct("tez")


def test_edits_have_places_and_reasons(english):
    first, second, third = english.check("Teh WROLD is round.\n🙂 cafe\u0301 wrnog")
    assert [(e.start, e.end, e.line, e.column) for e in (first, second, third)] == [
        (0, 3, 1, 1),
        (4, 9, 1, 5),
        (28, 33, 2, 9),
    ]
    assert (first.typed, first.replacement) == ("Teh", "The") and first.confidence > 0.9
    assert sum(first.costs) < sum(first.typed_costs)


def test_confidence_and_costs_agree_with_the_n_best(english):
    (edit,) = english.check("she sat by the bxat")
    readings = english.nbest("she sat by the bxat", 500)
    chances = {r.text: 2.718281828**-r.cost for r in readings}
    share = sum(p for text, p in chances.items() if text.endswith(f"the {edit.replacement}"))
    assert readings[0].text == english.correct("she sat by the bxat")
    assert [r.cost for r in readings] == sorted(r.cost for r in readings)
    assert edit.confidence == pytest.approx(share / sum(chances.values()), abs=0.02)
    assert 0 < edit.alternatives[0].confidence <= edit.confidence < 0.9
    assert english.correct("she sat by the bxat", threshold=0.9) == "she sat by the bxat"


def test_edits_show_in_a_notebook_as_text(english):
    edit = replace(english.check("teh end")[0], typed="<b>")
    assert (
        html.escape("<b>") in edit._repr_html_()
        and "<ins>the" in english.check("teh end")._repr_html_()
    )


def test_sampled_typos_are_mended_and_confident_edits_are_right(english, noisy):
    result, confident = (
        fstlm.evaluate(english, noisy),
        fstlm.evaluate(english, noisy, threshold=0.9),
    )
    assert result.corrected > 70 and result.broken < 0.5 and confident.precision > 90


def test_stored_candidates_are_only_a_cache(english, noisy):
    searching = replace(english.speller, stored=NO_CANDIDATES)
    other, texts = (
        fstlm.Corrector.of(searching, english.weights, english.network),
        [t for t, _ in noisy],
    )
    stored, fresh = english.first_pass(texts), other.first_pass(texts)
    assert len(english.speller.stored.items) and len(stored.arcs) > 500
    assert stored.arcs[["token", "entry"]].tolist() == fresh.arcs[["token", "entry"]].tolist()
    assert stored.costs == pytest.approx(fresh.costs, abs=1e-2)


def test_batches_streams_and_threads_change_nothing(english, noisy):
    texts = [typed for typed, _ in noisy] * 3
    alone = list(map(english.correct, texts[:600])) * 3
    assert english.correct_batch(texts, threads=2) == alone
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(english.correct, texts[:600])) == alone[:600]
    document = ".\n".join(texts)
    chunks = [document[start : start + 5000] for start in range(0, len(document), 5000)]
    assert "".join(english.correct_stream(chunks, threads=2)) == english.correct(document)
    lines = document.split("\n")
    for edit in english.check(document):
        assert document[edit.start : edit.end] == edit.typed
        assert lines[edit.line - 1][edit.column - 1 :].startswith(edit.typed)


def test_the_programs_own_blas_threads_are_given_back(english, noisy):
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        english.correct_batch([typed for typed, _ in noisy] * 8, threads=2)
        assert threadpool_info() == before


PIECES = [
    "teh",
    "Wrold",
    "yester",
    "day",
    "thedoor",
    "İ",
    "ß",
    "e\u0301",
    "'",
    "’",
    "`",
    "[",
    "<",
    "-",
    ".",
]


@settings(max_examples=400)
@given(
    st.lists(
        st.text(st.characters(), max_size=3) | st.sampled_from([*PIECES, " ", " ", "\n", "\r\n"])
    )
)
def test_applying_the_edits_gives_the_corrected_text(english, pieces):
    text = rebuilt = "".join(pieces)
    for edit in reversed(english.check(text)):
        assert text[edit.start : edit.end] == edit.typed != edit.replacement
        assert "\n" not in edit.typed + edit.replacement and 0 < edit.confidence <= 1
        rebuilt = rebuilt[: edit.start] + edit.replacement + rebuilt[edit.end :]
    assert english.correct(text) == rebuilt


def test_suggestions(english):
    assert english.suggest("effert")[0] == "effort" and english.suggest("Enuf")[0] == "Enough"
    assert english.suggest("alot")[0] == "a lot" and "form" not in english.suggest("form")
    assert english.suggest_batch(["", "q" * 5000, "🙂"]) == [[], [], []]


def test_a_short_list_of_suggestions_starts_the_long_one(english):
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshr", k=rng.randint(2, 7))) for _ in range(40)]
    for few, many in zip(
        english.suggest_batch(words, 3), english.suggest_batch(words, 20), strict=True
    ):
        assert few == many[:3] and len(set(many)) == len(many) > 0


def test_personal_words_protected_words_and_fixed_pairs(tmp_path):
    (tmp_path / "words").write_text("zorblat\n=effert\nthx\tthanks\n")
    corrector = fstlm.Corrector.english()
    corrector.add_file(tmp_path / "words")
    assert (
        corrector.correct("Thx, a zorblat or zorbalt is effert")
        == "Thanks, a zorblat or zorblat is effert"
    )
    assert (
        corrector.suggest("zorbalt")[0] == "zorblat"
        and corrector.check("thx")[0].confidence > 0.999
    )
    assert fstlm.Corrector.english().correct("a lot of effert") == "a lot of effort"
    with pytest.raises(fstlm.FstlmError, match="replaces one word"):
        corrector.add_pairs({"b4": "before"})


def test_a_repeated_name_is_believed(english):
    once = "We met at the Statoin."
    assert english.correct(once) != once
    twice = "The band Statoin played. Fans love Statoin."
    assert english.correct(twice) == twice


def test_a_pasted_line_does_not_vouch_for_its_typo():
    assert fstlm.correct("It took a lot of effert.\n" * 500) == "It took a lot of effort.\n" * 500
