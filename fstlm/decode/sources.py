"""G for the general decoder: a language model or any weighted acceptor, with its tokens."""

from typing import TYPE_CHECKING, NamedTuple, Union

import numpy as np

from fstlm.errors import FstlmError
from fstlm.fst import bridge
from fstlm.fst.distances import shortest_distances
from fstlm.fst.labels import END, label_of, machine_of, symbol_of
from fstlm.fst.source import Source, acceptor_source
from fstlm.jit import Array
from fstlm.lm.model import LanguageModel
from fstlm.text.vocabulary import EOS, SPECIALS

if TYPE_CHECKING:
    import pynini

SourceLike = Union[LanguageModel, "pynini.Fst"]


class Grammar(NamedTuple):
    source: Source
    tokens: dict[str, int]
    """The label that the source reads for each token."""
    priors: Array
    """For each token in turn, a guess at its cost, to guide the beam."""
    end: int
    of_letters: bool


def _of_model(lm: LanguageModel) -> Grammar:
    of_letters = lm.tokenizer.name == "chars"
    words = lm.vocabulary[len(SPECIALS) :]
    names = [symbol_of(label_of(word)) for word in words] if of_letters else words
    priors = -np.log(np.maximum(lm.distribution()[len(SPECIALS) :], 1e-30))
    tokens = {name: number for number, name in enumerate(names, len(SPECIALS))}
    return Grammar(lm.source(), tokens, priors, EOS, of_letters)


def _of_acceptor(fst: "pynini.Fst") -> Grammar:
    machine = machine_of(fst, "the source")
    arcs = machine.arcs
    if (arcs["ilabel"] != arcs["olabel"]).any():
        raise FstlmError("the source is a transducer; make it an acceptor with project('input')")
    if shortest_distances(machine.final, arcs["target"], machine.sources(), arcs["cost"]) is None:
        raise FstlmError(
            "the source has a cycle of negative cost; costs on a cycle must add up to 0 or more"
        )
    machine = bridge.from_pynini(bridge.to_pynini(machine).connect().rmepsilon())
    if machine.start < 0:
        raise FstlmError(
            "the source accepts nothing: no path leads from its start to a final state"
        )
    labels, places = np.unique(machine.arcs["ilabel"], return_inverse=True)
    priors = np.full(len(labels), np.inf)
    np.minimum.at(priors, places, machine.arcs["cost"])
    tokens = {symbol_of(label): label for label in labels.tolist()}
    source = acceptor_source(machine, machine.arcs["ilabel"], END)
    return Grammar(source, tokens, priors, END, bool((labels < END).all()))


def as_grammar(source: SourceLike) -> Grammar:
    return _of_model(source) if isinstance(source, LanguageModel) else _of_acceptor(source)
