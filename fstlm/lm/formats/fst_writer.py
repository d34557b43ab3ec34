"""G for other toolkits: which label each word gets, and which file it goes into."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fstlm.errors import FstlmError, warn
from fstlm.files import StrPath
from fstlm.fst import att, binary
from fstlm.fst.machine import Machine
from fstlm.fst.symbols import read_symbols, write_symbols
from fstlm.jit import Array
from fstlm.lm.formats.acceptor import NO_LABEL, acceptor
from fstlm.lm.formats.arpa_writer import LOG_ZERO
from fstlm.lm.trie.table import Columns
from fstlm.text.tokenizers import SPACE
from fstlm.text.vocabulary import BOS, EOS, SPECIALS, UNK, Vocabulary

DISAMBIGUATION = "#0"
"""What Kaldi's back-off arcs read."""

HFST_SPACE = "@_SPACE_@"
TEXT_EPSILONS = ("<epsilon>", "<eps>", "@0@")

_LISTED_IN_FULL = 20


class _Form(NamedTuple):
    epsilon: str
    reserved: str
    """A pattern for the words that would be taken for something else."""
    is_text: bool = False
    is_kaldi: bool = False
    """Back-off arcs read #0, and labels are bare numbers that a words.txt explains."""


_ANY_EPSILON = "|".join(TEXT_EPSILONS)
_FORMS = {
    "openfst": _Form("<epsilon>", "<epsilon>"),
    "kaldi": _Form("<eps>", "<eps>|#0", is_kaldi=True),
    "att": _Form("<epsilon>", f"{_ANY_EPSILON}|{HFST_SPACE}", is_text=True),
    "k2": _Form("<eps>", "<eps>|#0", is_text=True, is_kaldi=True),
    # HFST replaces its escapes even inside a symbol, and reads @P.x.y@ and the like as flags.
    "hfst": _Form("@0@", rf"{_ANY_EPSILON}|.*@(?:0|_[A-Z_]+_)@.*|@[PNDRCU]\..+@", is_text=True),
}


def words_beside(path: StrPath) -> Path:
    """Where Kaldi keeps the symbols of a G.fst."""
    return Path(path).parent / "words.txt"


def _listing(words: list[str]) -> str:
    rest = len(words) - _LISTED_IN_FULL
    return ", ".join(words[:_LISTED_IN_FULL]) + (f" and {rest:,} more" if rest > 0 else "")


def own_symbols(vocabulary: Vocabulary, format: str = "openfst") -> list[str]:
    """Label i's symbol where no table is adopted: epsilon, `<unk>`, then the words in order."""
    form = _FORMS[format]
    if clashes := re.findall(f"^(?:{form.reserved})$", vocabulary.lines.decode(), re.MULTILINE):
        raise FstlmError(
            f"the model has words that the {format} format reserves: {_listing(clashes)}; "
            "rename them in the corpus or the ARPA file"
        )
    words = vocabulary.words[len(SPECIALS) :]
    if format == "hfst":
        words = [HFST_SPACE if word == SPACE else word for word in words]
    markers = [DISAMBIGUATION, SPECIALS[BOS], SPECIALS[EOS]] if form.is_kaldi else []
    return [form.epsilon, SPECIALS[UNK], *words, *markers]


def own_labels(vocabulary: Vocabulary) -> Array:
    """The label of each word among `own_symbols`."""
    labels = np.arange(-1, len(vocabulary) - 1, dtype=np.int32)
    labels[[UNK, BOS, EOS]] = 1, NO_LABEL, NO_LABEL
    return labels


def _adopted_labels(
    path: StrPath, table: Mapping[int, str], vocabulary: Vocabulary, columns: Columns, format: str
) -> tuple[Array, int]:
    """The label of each word in the user's table, and what back-off arcs read."""
    ids = {symbol: label for label, symbol in table.items() if label}
    if "<UNK>" in ids and "<UNK>" not in vocabulary:
        ids.setdefault(SPECIALS[UNK], ids["<UNK>"])
    labels = np.array([ids.get(word, NO_LABEL) for word in vocabulary], np.int32)
    labels[[BOS, EOS]] = NO_LABEL
    backoff_label = ids.get(DISAMBIGUATION, NO_LABEL) if _FORMS[format].is_kaldi else 0
    lacking = [DISAMBIGUATION] * (backoff_label == NO_LABEL)
    lacking += [vocabulary[word] for word in np.flatnonzero(labels == NO_LABEL) if word > EOS]
    if lacking:
        raise FstlmError(
            f"{path} lacks {len(lacking):,} of the symbols that this model needs: "
            f"{_listing(lacking)}; add them with labels above 0, keep only its words with "
            "--restrict (fstlm.restrict), or name a new file to have a table written"
        )
    if labels[UNK] == NO_LABEL and columns.logp[1][UNK] > LOG_ZERO:
        warn(f"{path} has no <unk> or <UNK>, so G leaves unknown words out; other scores are kept")
    if format == "k2" and labels.max() > backoff_label:
        warn(f"{path} has words after #0, which k2's recipes take for disambiguation symbols")
    return labels, backoff_label


def _write(path: StrPath, form: _Form, machine: Machine, table: Mapping[int, str]) -> None:
    names = None if form.is_kaldi else table
    (att.write if form.is_text else binary.write)(path, machine, names, names)


def write_fst(
    path: StrPath, format: str, symbols: StrPath | None, vocabulary: Vocabulary, columns: Columns
) -> None:
    """Write G. The table at `symbols` is adopted if it exists, and written if not."""
    form, table = _FORMS[format], dict(enumerate(own_symbols(vocabulary, format)))
    if symbols is None and form.is_kaldi:
        symbols = words_beside(path)
    if symbols is not None and Path(symbols).resolve() == Path(path).resolve():
        raise FstlmError(f"{path} is also the symbol table; give each a name of its own")
    if symbols is not None and Path(symbols).exists():
        table = {0: form.epsilon} | read_symbols(symbols)
        labels, backoff_label = _adopted_labels(symbols, table, vocabulary, columns, format)
    else:
        labels = own_labels(vocabulary)
        backoff_label = len(vocabulary) - 1 if form.is_kaldi else 0
        if symbols is not None:
            write_symbols(symbols, table)
    _write(path, form, acceptor(columns, labels, backoff_label), table)
