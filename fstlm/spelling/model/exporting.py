"""A corrector as three OpenFst machines that compose in any toolkit."""

import tempfile
from pathlib import Path

import numpy as np

from fstlm.decode.inverse import looped
from fstlm.errors import FstlmError
from fstlm.files import StrPath, explained, write_atomic
from fstlm.fst import binary, bridge
from fstlm.fst.labels import SPACE, symbol_of
from fstlm.fst.machine import Machine
from fstlm.fst.symbols import Symbols, write_symbols
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.formats.acceptor import acceptor
from fstlm.lm.formats.fst_writer import own_labels, own_symbols
from fstlm.spelling.lookup.spellings import trie
from fstlm.spelling.model.speller import Speller
from fstlm.text.prose import fold


def _sorted(machine: Machine, side: str) -> Machine:
    return machine._replace(arcs=machine.arcs[np.lexsort((machine.arcs[side], machine.sources()))])


def machines(speller: Speller) -> dict[str, tuple[Machine, Symbols, Symbols]]:
    """E from intended to typed letters, L from letters to words, and G, with their symbols."""
    lm, words = speller.lm, speller.words
    if not isinstance(lm, BackoffModel):
        raise FstlmError("only a corrector with a back-off model can be exported; distil its model")
    names, own = own_symbols(lm.vocabulary), own_labels(lm.vocabulary)
    labels, priors = own[words.entries["label"]].astype(int), words.entries["prior"]

    # A word that has no token of its own in the model becomes one more unigram.
    known, extra = {name: label for label, name in enumerate(names)}, []
    for entry in words.suggested.tolist():
        if fold(names[labels[entry]]) != (key := words.key(entry)):
            if key not in known:
                extra.append(entry)
            labels[entry] = known.setdefault(key, len(known))
    names = list(known)
    grammar = acceptor(lm.columns, own).with_arcs(0, labels[extra], labels[extra], priors[extra], 0)

    spelled, alphabet = trie(words, words.suggested, speller.sounds)
    lexicon = spelled.machine(labels, np.zeros(len(labels)))
    channel = looped(speller.channel.machine(alphabet), SPACE)
    used = np.unique(
        [0, *channel.arcs["ilabel"], *channel.arcs["olabel"], *spelled.alphabet.labels]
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
