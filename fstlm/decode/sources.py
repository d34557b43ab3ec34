"""G for the general decoder: a language model or any weighted acceptor, with its tokens."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.fst import bridge
from fstlm.fst.distances import shortest_distances
from fstlm.fst.labels import END, is_fst, label_of, machine_of, symbol_of
from fstlm.fst.machine import Machine
from fstlm.fst.source import Source, acceptor_source
from fstlm.lm.model import LanguageModel
from fstlm.text.vocabulary import EOS, SPECIALS, UNK

if TYPE_CHECKING:
    import pynini

type SourceLike = LanguageModel | pynini.Fst

UNKNOWN = SPECIALS[UNK]
"""A token without a spelling, unless it is made a slot."""


class Grammar(NamedTuple):
    source: Source
    tokens: dict[str, int]
    """The label that the source reads for each token."""
    priors: dict[str, float]
    """For each token, a guess at its cost, to guide the beam."""
    end: int
    of_letters: bool


def _of_model(lm: LanguageModel) -> Grammar:
    of_letters = lm.tokenizer.name == "chars"
    words = lm.vocabulary[len(SPECIALS) :]
    names = [symbol_of(label_of(word)) for word in words] if of_letters else words
    tokens = {UNKNOWN: UNK} | {name: number for number, name in enumerate(names, len(SPECIALS))}
    costs = -np.log(np.maximum(lm.distribution()[list(tokens.values())], 1e-30))
    priors = dict(zip(tokens, costs.tolist(), strict=True))
    return Grammar(lm.source(), tokens, priors, EOS, of_letters)


def _without_epsilons(machine: Machine) -> Machine:
    """Each state takes on the arcs of those that its epsilons reach, so the widest sets a floor."""
    empty = machine.arcs["ilabel"] == 0
    backwards = machine.arcs["target"][empty], machine.sources()[empty], np.zeros(empty.sum())
    widest = shortest_distances(-np.diff(machine.first), *backwards)
    if widest is None or -widest.sum() > limits.EXPANDED_ARCS:
        raise FstlmError(
            f"without its epsilons the source would have over {limits.EXPANDED_ARCS:,} arcs; "
            "if it is an n-gram model, pass the model itself, from fstlm.load"
        )
    return bridge.from_pynini(bridge.to_pynini(machine).rmepsilon())


def _of_acceptor(fst: pynini.Fst) -> Grammar:
    machine = bridge.from_pynini(bridge.to_pynini(machine_of(fst, "the source")).connect())
    arcs = machine.arcs
    if machine.start < 0:
        raise FstlmError(
            "the source accepts nothing: no path leads from its start to a final state"
        )
    if (arcs["ilabel"] != arcs["olabel"]).any():
        raise FstlmError("the source is a transducer; make it an acceptor with project('input')")
    if shortest_distances(machine.final, arcs["target"], machine.sources(), arcs["cost"]) is None:
        raise FstlmError(
            "the source has a cycle of negative cost; costs on a cycle must add up to 0 or more"
        )
    machine = _without_epsilons(machine)
    labels, places = np.unique(machine.arcs["ilabel"], return_inverse=True)
    costs = np.full(len(labels), np.inf)
    np.minimum.at(costs, places, machine.arcs["cost"])
    tokens = {symbol_of(label): label for label in labels.tolist()}
    source = acceptor_source(machine, machine.arcs["ilabel"], END)
    of_letters = all(len(token) == 1 or token == UNKNOWN for token in tokens)
    return Grammar(source, tokens, dict(zip(tokens, costs.tolist(), strict=True)), END, of_letters)


def as_grammar(source: SourceLike) -> Grammar:
    if isinstance(source, LanguageModel):
        return _of_model(source)
    if not is_fst(source):
        raise FstlmError(
            f"the source must be a language model or a pynini.Fst, not {type(source).__name__}; "
            "make one with fstlm.train or fstlm.load"
        )
    return _of_acceptor(source)
