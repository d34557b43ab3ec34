"""Rescoring a lattice's best paths with a model that is not finite-state."""

from typing import TYPE_CHECKING

import numpy as np

from fstlm import limits
from fstlm.errors import FstlmError
from fstlm.fst import bridge
from fstlm.fst.compose import EPSILON
from fstlm.lm.backoff.source import LN10
from fstlm.lm.composition import word_numbers
from fstlm.lm.model import LanguageModel
from fstlm.text.vocabulary import BOS, EOS

if TYPE_CHECKING:
    import pynini


def rescore_best(model: LanguageModel, lattice: pynini.Fst, n: int) -> pynini.Fst:
    """The `n` best paths, each with -ln P(its output words) added. Impossible ones are dropped.

    An acceptor's paths are distinct strings. The result has the lattice's tables and arc type.
    """
    limits.check_count("n", n, 1, limits.NBEST)
    pynini, machine = bridge.import_pynini(), bridge.from_pynini(lattice, "the lattice")
    trimmed = bridge.to_pynini(machine).connect()
    if trimmed.properties(pynini.CYCLIC, True) == pynini.CYCLIC:
        raise FstlmError("the lattice has a cycle; take its best paths with pynini.shortestpath")
    is_acceptor = bool((machine.arcs["ilabel"] == machine.arcs["olabel"]).all())
    inputs, outputs = lattice.input_symbols(), lattice.output_symbols()
    table = inputs if outputs is None and is_acceptor else outputs
    paths = pynini.shortestpath(trimmed.rmepsilon(), nshortest=n, unique=is_acceptor).paths()
    result = pynini.Fst(lattice.arc_type())
    result.set_start(result.add_state())
    one = pynini.Weight.one(result.weight_type())
    while not paths.done():
        words = word_numbers(np.array(paths.olabels(), np.int32), table, model.vocabulary)
        tokens = np.array([BOS, *words[words != EPSILON], EOS], np.int32)
        state = result.start()
        for labels in zip(paths.ilabels(), paths.olabels(), strict=True):
            result.add_arc(state, pynini.Arc(*labels, one, state := result.add_state()))
        result.set_final(state, float(paths.weight()) - LN10 * model.score_tokens(tokens).sum())
        paths.next()
    return result.connect().set_input_symbols(inputs).set_output_symbols(outputs)
