"""`.pcfg` files: grammars in NLTK's notation, such as `S -> NP VP [1.0]`."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from fstlm.errors import FstlmError
from fstlm.files import StrPath, describe, read_lines, write_compressed
from fstlm.lm.grammar.network import ROOT, Network
from fstlm.lm.grammar.rules import Rule, Word, compile_rules
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import Vocabulary


def _parsed(text: str) -> tuple[str, list[Rule]]:
    """The start symbol and the rules. A quoted phrase is as many words as it holds."""
    from nltk.grammar import read_grammar, standard_nonterm_parser

    try:
        # NLTK drops a last line that ends in a backslash, unless some other line follows it.
        start, productions = read_grammar(text + "\n ", standard_nonterm_parser, probabilistic=True)
    except ValueError as error:
        problem = str(error).partition("\n")[0].removesuffix("!")
        raise FstlmError(
            f"{problem:.200}; write each rule like NP -> 'the' N [0.25] | N [0.75], with plain "
            "decimals, and comments on lines of their own"
        ) from error
    rules, split = [], Tokenizer().split
    for production in productions:
        children: list[str | Word] = []
        for child in production.rhs():
            children += map(Word, split(child)) if isinstance(child, str) else [child.symbol()]
        rules.append(Rule(production.lhs().symbol(), tuple(children), production.prob()))
    return start.symbol(), rules


def read_pcfg(path: StrPath, encoding: str) -> tuple[Vocabulary, Network, list[str]]:
    """A file's words, its network, and the label of each category."""
    text = "\n".join(line for _, line in read_lines(path, encoding))
    try:
        return compile_rules(*_parsed(unicodedata.normalize("NFC", text)))
    except FstlmError as error:
        raise FstlmError(f"{describe(path)}: {error}") from error


def _rules(network: Network, labels: Sequence[str], vocabulary: Vocabulary) -> Iterator[Rule]:
    names = [re.sub(r"\W", "_", label) for label in labels]
    names += [names[owner] + "/" for owner in network.owner]
    numbered = [f"{name}^{number}" if name else f"_{number}" for number, name in enumerate(names)]
    symbols: list[str | Word] = [*numbered, *map(Word, vocabulary)]
    yield Rule("START", (symbols[ROOT],), 1 - network.empty)
    if network.empty:
        yield Rule("START", (), network.empty)
    for parent, left, right, p in zip(*(c.tolist() for c in network.rules()), strict=True):
        children = tuple(symbols[child] for child in (left, right) if child >= 0)
        yield Rule(str(symbols[parent]), children, min(p, 1.0))


def write_pcfg(
    path: StrPath, network: Network, labels: Sequence[str], vocabulary: Vocabulary
) -> None:
    """Write unary and binary rules that give each sentence the same probability."""
    if word := next((word for word in vocabulary if "'" in word and '"' in word), None):
        raise FstlmError(
            f"cannot write {path}: NLTK's notation cannot hold the word {word}, which has both "
            "kinds of quotation mark; save the grammar as .fstlm"
        )
    with write_compressed(path) as stream:
        stream.writelines(f"{rule}\n".encode() for rule in _rules(network, labels, vocabulary))
