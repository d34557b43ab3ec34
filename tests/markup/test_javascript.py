import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pygments import lexers
from pygments.token import Comment

from fstlm import markup
from fstlm.markup import javascript

PIECES = [*"{}()[];,/\\'\"`<#=:\n x1", "//", "/*", "*/", "${", "<!--", "return ", "'//'", "/[/]/"]


def comments(tokens):
    return [(at, text) for at, kind, text in tokens if kind in Comment]


@pytest.mark.parametrize("language", ["javascript", "typescript"])
@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), min_size=10, max_size=40).map("".join))
def test_striding_finds_the_comments_that_pygments_does(language, source):
    stock = lexers.get_lexer_by_name(language).get_tokens_unprocessed(source)
    assert comments(javascript.tokens(source, language)) == comments(stock)


def test_a_name_in_a_stride_is_protected_and_a_word_in_a_string_is_not():
    [passage] = markup.read("f(teh, 'fiel'); // teh fiel\n", "js")
    edits = [(0, 3, "the"), (4, 8, "file")]
    assert passage.corrected(edits) == "f(teh, 'fiel'); // teh file\n"
