"""A back-off model from G, in OpenGrm's layout or either of Kaldi's."""

import numpy as np

from fstlm.errors import FstlmError
from fstlm.files import StrPath, describe
from fstlm.fst.binary import Stored
from fstlm.fst.symbols import read_symbols
from fstlm.jit import Array
from fstlm.lm.formats.fst_writer import DISAMBIGUATION, HFST_SPACE, words_beside
from fstlm.lm.formats.histories import BACKOFF, columns_of
from fstlm.lm.trie.table import Columns
from fstlm.store import expect
from fstlm.text.tokenizers import SPACE
from fstlm.text.vocabulary import SPECIALS, UNK, Vocabulary


def _table(path: StrPath, stored: Stored, symbols: StrPath | None) -> tuple[str, dict[int, str]]:
    """Where the symbols come from, and the symbols."""
    if embedded := stored.inputs or stored.outputs:
        return "its symbol table", embedded
    if symbols is None and not words_beside(path).exists():
        raise FstlmError(
            f"{describe(path)} has numbers for words, and no words.txt beside it; put its symbol "
            "table there, or name the table with symbols= or convert's --model-symbols"
        )
    symbols = symbols or words_beside(path)
    return describe(symbols), read_symbols(symbols)


def _words(name: str, arcs: Array, origin: str, table: dict[int, str]) -> tuple[Vocabulary, Array]:
    """The words that are on arcs, the most used first, and each arc's word or BACKOFF."""
    is_backoff = arcs["olabel"] == 0
    expect((is_backoff | (arcs["ilabel"] == arcs["olabel"])).all(), "it is not an acceptor")
    labels, uses = np.unique(arcs["olabel"][~is_backoff], return_counts=True)
    symbols = [table.get(label, "") for label in labels.tolist()]
    misfits = [label for label, symbol in zip(labels, symbols, strict=True) if not symbol]
    for label in np.unique(arcs["ilabel"][is_backoff]).tolist():
        misfits += [label] * (label != 0 and table.get(label) != DISAMBIGUATION)
    if misfits:
        raise FstlmError(
            f"{name} does not fit {origin}, where label {misfits[0]} is missing or is not what "
            "the arcs need; use the table that it was made with"
        )
    spelling = {" ": SPACE, HFST_SPACE: SPACE}
    if SPECIALS[UNK] not in symbols:
        spelling["<UNK>"] = SPECIALS[UNK]
    symbols = [spelling.get(symbol, symbol) for symbol in symbols]
    try:
        vocabulary = Vocabulary(symbols[i] for i in np.argsort(-uses, kind="stable"))
    except FstlmError as error:
        raise FstlmError(f"{name}: {error}") from error
    words = np.full(len(arcs), BACKOFF, np.int32)
    places = np.searchsorted(labels, arcs["olabel"][~is_backoff])
    words[~is_backoff] = vocabulary.numbers(symbols)[places]
    return vocabulary, words


def read_model(
    path: StrPath, stored: Stored, symbols: StrPath | None = None
) -> tuple[Vocabulary, Columns]:
    """The model in a machine that was read from `path`. An arc that writes nothing backs off.

    Args:
        symbols: The table to use if the machine has none. By default, the words.txt beside it.
    """
    name, machine = describe(path), stored.machine
    try:
        vocabulary, words = _words(name, machine.arcs, *_table(path, stored, symbols))
        return vocabulary, columns_of(name, machine, words, vocabulary)
    except ValueError as error:
        raise FstlmError(
            f"{name} is not a back-off n-gram model: {error}; use G as fstlm, ngrammake or "
            "arpa2fst wrote it, not counts or a minimised, expanded or damaged form"
        ) from error
