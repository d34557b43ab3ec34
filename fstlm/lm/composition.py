"""Composing a pynini lattice with a model under failure semantics, which stock pynini lacks."""

from typing import TYPE_CHECKING

import numpy as np

from fstlm.errors import FstlmError
from fstlm.fst import bridge
from fstlm.fst.compose import EPSILON, Lattice, Product, compose
from fstlm.fst.machine import Machine
from fstlm.fst.source import Source
from fstlm.jit import Array
from fstlm.lm.formats.acceptor import NO_LABEL
from fstlm.lm.formats.fst_writer import own_labels
from fstlm.text.tokenizers import SPACE
from fstlm.text.vocabulary import BOS, EOS, Vocabulary

if TYPE_CHECKING:
    import pynini

_END = -1
"""The tag of a lattice arc that stands for a final weight."""


def word_numbers(labels: Array, table: pynini.SymbolTable | None, vocabulary: Vocabulary) -> Array:
    """The word number of each label. Epsilon and the sentence markers do not move the model."""
    used, places = np.unique(labels, return_inverse=True)
    if table is None:
        by_label = np.append(BOS, np.flatnonzero(own_labels(vocabulary) != NO_LABEL))
        words, named = by_label.take(used, mode="clip"), used < len(by_label)
    else:
        symbols = [table.find(label) if label else "<s>" for label in used.tolist()]
        words = vocabulary.numbers(SPACE if symbol == " " else symbol for symbol in symbols)
        named = np.array(list(map(bool, symbols)), bool)
    if not named.all():
        raise FstlmError(
            f"the lattice has the label {used[named.argmin()]}, which has no symbol; attach the "
            "table that it was made with, using set_output_symbols"
        )
    return np.where((words == BOS) | (words == EOS), EPSILON, words)[places]


def _with_one_end(machine: Machine, words: Array) -> Lattice:
    """Final weights become arcs that read `</s>`. Other arcs are tagged with their index."""
    end, finals = len(machine.final), np.flatnonzero(machine.final < np.inf)
    return Lattice.from_arcs(
        end + 1,
        np.append(machine.sources(), finals),
        np.append(machine.arcs["target"], np.full(len(finals), end)),
        np.append(words, np.full(len(finals), EOS)),
        np.append(machine.arcs["cost"], machine.final[finals]),
        np.append(np.arange(len(words)), np.full(len(finals), _END)),
    )


def _machine_of(product: Product, arcs: Array) -> Machine:
    """The product, with the labels of the lattice's `arcs`, and `</s>` as final weights again."""
    tags, costs = product.lattice.arcs["tag"][product.steps["arc"]], product.step_costs()
    final, ends = np.full(len(product.states), np.inf), tags == _END
    np.minimum.at(final, product.steps["before"][ends], costs[ends])
    steps, taken = product.steps[~ends], arcs[tags[~ends]]
    return Machine.from_arcs(
        0, final, steps["before"], taken["ilabel"], taken["olabel"], costs[~ends], steps["after"]
    )


def rescore(source: Source, vocabulary: Vocabulary, lattice: pynini.Fst) -> pynini.Fst:
    """Add -ln P(words), `</s>` included, to the cost of every path of an acyclic lattice.

    The words are the output labels. They are named by the lattice's output symbols (an acceptor's
    input symbols will do), and without a table they are the labels of `to_fst()`. A word that the
    model lacks scores as `<unk>`, and keeps its label.

    Returns:
        A new machine with the same labels, tables and arc type. Paths of probability 0 are gone.
    """
    pynini = bridge.import_pynini()
    if not isinstance(lattice, pynini.Fst):
        raise FstlmError(f"the lattice must be a pynini.Fst, not {type(lattice).__name__}")
    trimmed = lattice.copy().connect()
    if trimmed.properties(pynini.CYCLIC, True) == pynini.CYCLIC:
        raise FstlmError(
            "the lattice has a cycle, and only an acyclic one can be rescored; take its best "
            "paths first, or compose it with lm.to_fst(expand=True)"
        )
    if trimmed.num_states() == 0:
        return trimmed
    machine = bridge.from_pynini(trimmed.topsort(), "the lattice")
    inputs, outputs = lattice.input_symbols(), lattice.output_symbols()
    is_acceptor = (machine.arcs["ilabel"] == machine.arcs["olabel"]).all()
    table = inputs if outputs is None and is_acceptor else outputs
    words = word_numbers(machine.arcs["olabel"], table, vocabulary)
    product = compose(_with_one_end(machine, words), source, keep_steps=True)
    result = bridge.to_pynini(_machine_of(product, machine.arcs)).connect()
    if lattice.arc_type() != "standard":
        result = pynini.arcmap(result, map_type=f"to_{lattice.arc_type()}")
    return result.set_input_symbols(inputs).set_output_symbols(outputs)
