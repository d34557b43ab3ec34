"""A corrector as three OpenFst machines that compose in any toolkit."""

import tempfile
from pathlib import Path

import numpy as np

from fstlm.errors import FstlmError
from fstlm.files import StrPath, explained, write_atomic
from fstlm.fst import binary, bridge
from fstlm.fst.labels import SPACE, symbol_of
from fstlm.fst.machine import Machine
from fstlm.fst.symbols import Symbols, write_symbols
from fstlm.lm.backoff import BackoffModel
from fstlm.lm.formats.acceptor import acceptor
from fstlm.lm.formats.fst_writer import own_labels, own_symbols
from fstlm.spelling.speller import Speller
from fstlm.text.vocabulary import SPECIALS


def _sorted(machine: Machine, side: str) -> Machine:
    return machine._replace(arcs=machine.arcs[np.lexsort((machine.arcs[side], machine.sources()))])


def machines(speller: Speller) -> dict[str, tuple[Machine, Symbols, Symbols]]:
    """E from intended to typed letters, L from letters to words, and G, with their symbols."""
    lm, words = speller.lm, speller.words
    if not isinstance(lm, BackoffModel):
        raise FstlmError("only a corrector with a back-off model can be exported; distil its model")
    count, names = words.suggested, own_symbols(lm.vocabulary)
    labels = own_labels(lm.vocabulary)[words.entries.labels[:count]]
    # A word that has no token of its own in the model becomes one more unigram.
    keys = words.vocabulary[:count]
    extra = [e for e in range(len(SPECIALS), count) if names[labels[e]].lower() != keys[e]]
    labels[extra] = np.arange(len(extra)) + len(names)
    names += [keys[entry] for entry in extra]
    grammar = acceptor(lm.columns, own_labels(lm.vocabulary)).with_arcs(
        0, labels[extra], labels[extra], words.entries.priors[extra], 0
    )

    lexicon, channel = speller.lexicon.machine(labels, np.zeros(count)), speller.search.machine
    used = np.unique(
        [0, *channel.arcs["ilabel"], *channel.arcs["olabel"], *speller.lexicon.alphabet.labels]
    )
    letters = {label: symbol_of(label) for label in used.tolist()} | {0: names[0], SPACE: "<space>"}
    return {
        "E": (_sorted(channel, "olabel"), letters, letters),
        "G": (grammar, names, names),
        "L": (_sorted(lexicon, "ilabel"), letters, names),
    }


def export(speller: Speller, path: StrPath) -> None:
    parts, target = machines(speller), Path(path)
    if target.suffix.lower() == ".far":
        with tempfile.TemporaryDirectory() as folder:
            draft = Path(folder, "machines.far")
            with bridge.import_pynini().Far(str(draft), "w") as archive:
                for name, part in parts.items():
                    archive[name] = bridge.to_pynini(*part)
            with write_atomic(target) as stream:
                stream.write(draft.read_bytes())
        return
    with explained(target, "write"):
        target.mkdir(exist_ok=True)
    for name, part in parts.items():
        binary.write(target / f"{name}.fst", *part)
    write_symbols(target / "letters.txt", parts["L"][1])
    write_symbols(target / "words.txt", parts["L"][2])
