"""A folder of decoding graphs and their symbol tables."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fstlm.errors import FstlmError, check_choice, warn
from fstlm.files import StrPath, explained, write_atomic
from fstlm.fst import att, binary
from fstlm.fst.bridge import import_pynini
from fstlm.fst.machine import Machine
from fstlm.fst.symbols import as_fields, write_symbols
from fstlm.graphs import machines
from fstlm.graphs.machines import Entry, sorted_arcs
from fstlm.graphs.tokens import number_tokens
from fstlm.jit import frozen
from fstlm.lm.backoff import restriction
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.formats.acceptor import acceptor
from fstlm.lm.formats.fst_writer import DISAMBIGUATION, own_labels, own_symbols
from fstlm.lm.model import LanguageModel
from fstlm.text.pronunciations import Pronunciation, Pronunciations, list_pronunciations
from fstlm.text.vocabulary import BOS, EOS, SPECIALS, UNK

_SUFFIXES = {"kaldi": ".fst", "k2": ".fst.txt"}
_TOKEN_SIDES = {
    "G": (),
    "L": ("ilabel",),
    "L_disambig": ("ilabel",),
    "LG": ("ilabel",),
    "T": ("ilabel", "olabel"),
    "TLG": ("ilabel",),
}


def _shared(lm: BackoffModel, listed: list[Pronunciation]) -> list[tuple[int, Pronunciation]]:
    """The pronunciations of the model's words, each once, with the word's label."""
    unknown = "<UNK>" if "<UNK>" not in lm.vocabulary else None
    words = [SPECIALS[UNK] if word == unknown else word for word, _, _ in listed]
    numbers = restriction.known_numbers(lm.vocabulary, words, "the lexicon")
    unspoken = np.setdiff1d(np.arange(EOS + 1, len(lm.vocabulary)), numbers)
    if len(unspoken):
        warn(
            f"the graph leaves out {len(unspoken):,} word(s) that the lexicon lacks, such as "
            f"{lm.vocabulary[unspoken[0]]!r}; to share out their probability, add --restrict"
        )
    if unscored := {word for word, number in zip(words, numbers, strict=True) if number < 0}:
        warn(
            f"the graph leaves out {len(unscored):,} word(s) that the model lacks, such as "
            f"{min(unscored)!r}; to keep them, train with the lexicon's words as --vocabulary"
        )
    labels = own_labels(lm.vocabulary).tolist()
    once = {
        (number, way.tokens): (labels[number], way)
        for number, way in zip(numbers.tolist(), listed, strict=True)
        if number not in (-1, BOS, EOS)
    }
    return list(once.values())


def _for_k2(machine: Machine, sides: Sequence[str]) -> Machine:
    """With the recogniser's columns as labels, so that the blank shares 0 with epsilon."""
    arcs = machine.arcs.copy()
    for side in sides:
        arcs[side] -= arcs[side] > 0
    return machine._replace(arcs=frozen(arcs))


def _paths(folder: Path, format: str, inputs: Sequence[object]) -> dict[str, Path]:
    """Where each file goes, if that loses none of the inputs."""
    paths = {name: folder / f"{name}{_SUFFIXES[format]}" for name in _TOKEN_SIDES}
    paths |= {name: folder / name for name in ("tokens.txt", "words.txt", "disambig.int")}
    given = {Path(path).resolve() for path in inputs if isinstance(path, str | Path)}
    if lost := [path for path in paths.values() if path.resolve() in given]:
        raise FstlmError(f"{lost[0]} is also an input, and would be lost; choose another folder")
    if folder.exists() and not folder.is_dir():
        raise FstlmError(f"cannot write into {folder}: it is a file; name a folder")
    return paths


def write_graphs(
    lm: LanguageModel,
    lexicon: StrPath | Pronunciations,
    folder: StrPath,
    *,
    labels: StrPath | Sequence[str] | None = None,
    blank: str | None = None,
    silence: str | None = None,
    restrict: bool = False,
    format: str = "kaldi",
    encoding: str = "utf-8",
) -> None:
    """Write G, L, L_disambig, LG, T and TLG, with tokens.txt, words.txt and disambig.int.

    A word that only one of the model and the lexicon has is left out, with a warning.

    Args:
        lexicon: A file with a word and its tokens on each line, or each word's pronunciations.
        labels: The recogniser's, in the order of its columns, or a file of them. By default the
            blank comes first, and then the lexicon's tokens, sorted.
        blank: The blank label, if it is not one of the usual names, such as `<blk>` or `<pad>`.
        silence: A token that may come before, between and after words at no cost, such as `|`.
        restrict: Renormalise the model over the lexicon's words. By default no score changes.
        format: `kaldi` is OpenFst binary, with column c as label c + 1. `k2` is AT&T text, with
            column c as label c; its TLG has no input epsilons, and the blank has to be column 0.
    """
    check_choice("format", format, _SUFFIXES)
    if not isinstance(lm, BackoffModel):
        raise FstlmError(
            "only a back-off model makes a graph; use an ARPA file, or distil this one"
        )
    import_pynini()
    paths = _paths(Path(folder), format, [lexicon, labels])
    listed = list_pronunciations(lexicon, encoding)
    if restrict:
        lm = restriction.restrict_to_table(lm, [word for word, _, _ in listed])
    words = own_symbols(lm.vocabulary, "kaldi")
    pauses = [] if silence is None else [(0, Pronunciation("", (silence,)))]
    spoken = _shared(lm, listed) + pauses
    used = {token for _, way in spoken for token in way.tokens}
    # Without labels, the numbers must not depend on which of the lexicon's words the model has.
    others = {token for way in listed for token in way.tokens} if labels is None else set()
    tokens = number_tokens(used | others, labels, blank, encoding)
    if format == "k2" and tokens.blank != 1:
        raise FstlmError(
            f"k2 needs the blank in column 0, and it is in column {tokens.blank - 1}; "
            "move it there, both in the labels and in the recogniser's output"
        )
    label_of = {name: label for label, name in as_fields(tokens.names).items()}
    entries = [
        Entry(word, tuple(label_of[token] for token in way.tokens), way.probability)
        for word, way in spoken
    ]

    backoff, word_backoff = len(tokens.names), words.index(DISAMBIGUATION)
    marked = machines.disambiguated(entries, backoff)
    marks = range(backoff, max(backoff, *(entry.tokens[-1] for entry in marked)) + 1)
    graphs = {
        "T": machines.ctc_topology(tokens.blank, np.array(sorted(map(label_of.__getitem__, used)))),
        "L": machines.lexicon(entries),
        "L_disambig": machines.lexicon([*marked, Entry(word_backoff, (backoff,))]),
    }
    graphs = {name: sorted_arcs(machine, "olabel") for name, machine in graphs.items()}
    graphs["G"] = acceptor(lm.columns, own_labels(lm.vocabulary), word_backoff)
    graphs["LG"] = machines.lexicon_grammar(graphs["L_disambig"], graphs["G"])
    graphs["TLG"] = machines.ctc_graph(graphs["T"], graphs["LG"], backoff, epsilons=format != "k2")

    with explained(folder, "write"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    for name, machine in graphs.items():
        if format == "k2":
            att.write(paths[name], _for_k2(machine, _TOKEN_SIDES[name]))
        else:
            binary.write(paths[name], machine)
    shift = int(format == "k2")
    write_symbols(paths["words.txt"], words)
    write_symbols(paths["tokens.txt"], tokens.names[shift:] + [f"#{i}" for i in range(len(marks))])
    with write_atomic(paths["disambig.int"]) as stream:
        stream.writelines(b"%d\n" % (label - shift) for label in marks)
