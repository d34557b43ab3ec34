import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fstlm.errors import FstlmError
from fstlm.text.corpus import read_corpus
from fstlm.text.tokenizers import get_tokenizer
from fstlm.text.vocabulary import Vocabulary, intern


@given(st.text("ab \t\n\r\x0b\xa0é", max_size=300))
def test_interning_agrees_with_a_dictionary(text):
    seen = {}
    tokens = re.findall(r"[^ \t\r\n]+|\n", text)
    expected = [-1 if token == "\n" else seen.setdefault(token, len(seen)) for token in tokens]
    found = intern(text.encode())
    assert found.numbers.tolist() == expected
    assert found.words.decode() == "".join(f"{word}\n" for word in seen)


def test_a_table_grows_and_tells_long_words_apart():
    words = [f"{'long' * (i % 7)}{i}{'tail' * (i % 3)}" for i in range(20_000)]
    vocabulary = Vocabulary(words)
    assert vocabulary.numbers(words).tolist() == list(range(3, 20_003))
    assert vocabulary.numbers(["", "a b", "longlong", "</s>"], missing=-1).tolist() == [
        -1,
        -1,
        -1,
        2,
    ]


def test_words_are_ranked_by_count_and_rare_ones_are_unknown():
    corpus = read_corpus(
        ["c b b", "", "<s> a a a <unk> </s>"], get_tokenizer("whitespace"), min_count=2
    )
    assert list(corpus.vocabulary) == ["<unk>", "<s>", "</s>", "a", "b"]
    assert corpus.tokens.tolist() == [1, 0, 4, 4, 2, 1, 3, 3, 3, 0, 2]


def test_composed_and_decomposed_accents_are_one_word():
    assert list(read_corpus(["caf\xe9 cafe\u0301"], get_tokenizer("words")).vocabulary)[3:] == [
        "café"
    ]


def test_an_endless_token_is_refused():
    with pytest.raises(FstlmError, match="limit is 10,000"):
        read_corpus(["x" * 10_001], get_tokenizer("whitespace"))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("whitespace", ["Don't,", "é\xa0b", "<unk>"]),
        ("words", ["Don't", ",", "é", "b", "<unk>"]),
        ("chars", [*"Don't,", "<space>", "é", "\xa0", "b", "<space>", "<unk>"]),
    ],
)
def test_tokenizers(name, expected):
    assert get_tokenizer(name).split(" Don't,  é\xa0b\t<unk> ") == expected
