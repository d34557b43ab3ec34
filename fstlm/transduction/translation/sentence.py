"""One sentence's search: its options, their lattice composed with G, and the best outputs."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fstlm.fst.compose import EPSILON, Lattice, Product, compose
from fstlm.fst.paths import best_states, paths
from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import EOS, Vocabulary
from fstlm.transduction.transducer import Transduction
from fstlm.transduction.translation.features import Features
from fstlm.transduction.translation.lattice import Arcs, Options, ranges, reordering_lattice
from fstlm.transduction.translation.phrase_pairs import LONGEST, MOVES, PAD, phrase_rows
from fstlm.transduction.translation.phrase_source import PhraseSource, costs_alone
from fstlm.transduction.translation.phrase_table import STORED, PhraseTable

_CONTEXT_GAIN = 4.0
"""About the most nats that the words before a phrase take off its cost in G."""


def split_words(text: str, tokenizer: Tokenizer) -> list[str]:
    """With accents composed. Any space parts words, as French puts a no-break one before `?`."""
    return tokenizer.split(" ".join(unicodedata.normalize("NFC", text).split()))


class Searched(NamedTuple):
    """The part of a sentence's lattice ∘ G that is within the beam."""

    product: Product
    arcs: Arcs
    source: PhraseSource


class Sentence:
    """The words to translate, and the phrase table's offers for them.

    A word that has no translation of its own is copied. If G lacks it too, it gets a number past
    the end of G's vocabulary.
    """

    def __init__(
        self, words: list[str], vocabulary: Vocabulary, table: PhraseTable, lm: BackoffModel
    ) -> None:
        self.words, self._lm, self._known = words, lm, len(lm.vocabulary)
        self._distinct = list(dict.fromkeys(words))
        self._own = {word: self._known + n for n, word in enumerate(self._distinct)}
        places = np.arange(len(words) + 1)
        start, end = ranges(places + 1, np.minimum(places + LONGEST, len(words)) + 1)
        # No phrase holds `</s>`, so it can stand for a word that must match nothing.
        numbers = vocabulary.numbers(words, missing=EOS)
        low, high = table.find(phrase_rows(np.where(numbers == PAD, EOS, numbers), start, end))
        span, entry = ranges(low, high)
        copied = np.append(start[(end - start == 1) & (low == high)], len(words))
        copies = phrase_rows(np.append(self.numbers(words), np.int32(EOS)), copied, copied + 1)

        targets = np.concatenate([table.targets[entry], copies], dtype=np.int32, casting="unsafe")
        features, column = np.zeros((len(targets), len(Features._fields))), Features._fields.index
        features[: len(entry), :STORED] = table.features[entry]
        features[:-1, column("words")] = (targets[:-1] != PAD).sum(axis=1)
        features[:-1, column("phrases")] = features[len(entry) : -1, column("copies")] = 1
        moves = np.zeros((len(targets), len(MOVES)))
        moves[: len(entry)], moves[len(entry) : -1] = table.moves[entry], -np.log([0.8, 0.1, 0.1])
        start, end = np.append(start[span], copied), np.append(end[span], copied + 1)
        order = np.lexsort((end, start))
        self.options = Options(*(c[order] for c in (start, end, targets, features, moves)))

    def numbers(self, words: list[str]) -> Array:
        """Words as the options number them, or -1 for one that no option can hold."""
        numbers = self._lm.vocabulary.numbers(words, missing=-1)
        for i in np.flatnonzero((numbers < 0) | (numbers == PAD) | (numbers == EOS)).tolist():
            numbers[i] = self._own.get(words[i], -1)
        return numbers

    def spelled(self, numbers: Array) -> str:
        """The inverse of `numbers`, which leaves out PAD and `</s>`."""
        words, known = self._lm.vocabulary.words, self._known
        kept = (n for n in numbers.ravel().tolist() if n not in (PAD, EOS))
        return " ".join(words[n] if n < known else self._distinct[n - known] for n in kept)

    def search(self, weights: Features, beam: float, *, keep_steps: bool = False) -> Searched:
        lm, targets = self._lm.source(), self.options.targets
        # Charging most of G's cost on the arc lets the beam drop a phrase without asking G.
        prepaid = costs_alone(lm, self._known, targets) - _CONTEXT_GAIN
        lattice, arcs = reordering_lattice(self.options, weights, prepaid)
        source = PhraseSource(lm.start, lm, self._known, targets, prepaid)
        return Searched(compose(lattice, source, beam=beam, keep_steps=keep_steps), arcs, source)

    def best_options(self, searched: Searched) -> tuple[Array, float]:
        """The options on the best path, in the order of the output, and the path's cost."""
        states = best_states(searched.product)
        assert states is not None, "every word has an option"
        return searched.product.lattice.arcs["label"][states["arc"]], float(states["cost"][-1])

    def outputs(self, searched: Searched) -> Iterator[Transduction]:
        """Distinct outputs, best first. The search must have kept its steps.

        Many ways to cut a sentence into phrases give the same words, so the product is spelled out
        with an arc for each word, where `paths` can tell which differ.
        """
        product = searched.product
        steps, states = product.steps, len(product.states)
        phrases = self.options.targets[product.lattice.arcs["label"][steps["arc"]]]
        step, column = np.nonzero(phrases != PAD)
        inner = np.flatnonzero(column)
        # A node inside a phrase comes after the state where that starts, and before the next node.
        at = product.states["node"]
        node = np.argsort(np.argsort(np.append(at, at[steps["before"][step[inner]]]), stable=True))
        source, target = node[steps["before"][step]], node[steps["after"][step]]
        source[inner] = target[inner - 1] = node[states:]
        costs = np.where(column, 0, product.step_costs()[step])
        silent, words = np.full(len(step), EPSILON), phrases[step, column]
        lattice = Lattice.from_arcs(len(node), source, target, silent, costs, words)
        for path in paths(compose(lattice, searched.source, keep_steps=True), lattice.arcs["tag"]):
            arcs = lattice.arcs[path.arcs]
            yield Transduction(self.spelled(arcs["tag"]), float(arcs["cost"].sum(dtype=np.float64)))
