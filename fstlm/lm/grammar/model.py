"""A probabilistic context-free grammar as a language model."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from fstlm.errors import FstlmError
from fstlm.files import StrPath, suffix
from fstlm.fst.source import Source
from fstlm.jit import Array
from fstlm.lm.grammar import machines
from fstlm.lm.grammar.chart import Chart, Parser, check_length
from fstlm.lm.grammar.network import Network
from fstlm.lm.grammar.notation import read_pcfg, write_pcfg
from fstlm.lm.grammar.relations import Relation
from fstlm.lm.grammar.rescoring import rescore_best
from fstlm.lm.grammar.sampling import Sampler
from fstlm.lm.grammar.shapes import shapes_of
from fstlm.lm.grammar.trees import best_tree
from fstlm.lm.model import LanguageModel
from fstlm.store import Part, expect
from fstlm.text.batches import strings
from fstlm.text.tokenizers import Tokenizer, tokenizer_from_part
from fstlm.text.vocabulary import BOS, EOS, SPECIALS, UNK, Vocabulary

if TYPE_CHECKING:
    import pynini

_RESCORED = 100
_MARKERS = SPECIALS[BOS:]


def _sentences(tokens: Array) -> list[tuple[int, int]]:
    """Where each run of words between markers starts and ends. Long ones are refused at once."""
    markers = np.flatnonzero((tokens == BOS) | (tokens == EOS)).tolist()
    runs = [(marker + 1, end) for marker, end in pairwise([-1, *markers, len(tokens)])]
    check_length(max(end - start for start, end in runs))
    return runs


class GrammarModel(LanguageModel):
    """A sentence's probability is the sum over its trees, and a word's is exact given its history.

    `fstlm.load` reads one from a `.pcfg` file, and `fstlm.train_grammar` learns one from trees.

    A history without `<s>` may lie anywhere in a sentence. A word that cannot follow its history
    has probability 0, and a new history begins after it, so that a mixture still sums to 1.

    Attributes:
        labels: What trees call each of the network's categories. They leave out one with no label.
        shapes: For each class of unknown words, its share of `<unk>` under each category.
    """

    _nodes = None

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokenizer: Tokenizer,
        provenance: dict[str, Any],
        network: Network,
        labels: Sequence[str],
        shapes: Mapping[str, Array] | None = None,
    ) -> None:
        super().__init__(vocabulary, tokenizer, provenance)
        self.network, self.labels, self.shapes = network, list(labels), dict(shapes or {})
        self._from_start = Parser(network)

    @classmethod
    def read(cls, path: StrPath, tokenizer: Tokenizer, encoding: str = "utf-8") -> GrammarModel:
        """From a file in NLTK's notation, whatever its name."""
        vocabulary, network, labels = read_pcfg(path, encoding)
        return cls(vocabulary, tokenizer, {"imported_from": "PCFG"}, network, labels)

    def __repr__(self) -> str:
        return f"<GrammarModel of {self.network.categories:,} symbols>"

    @cached_property
    def _from_anywhere(self) -> Parser:
        return Parser(self.network.suffixes())

    def _read(self, words: Array, p: Array, at_start: bool) -> tuple[Parser, Chart]:
        """Write to `p` the probability of each word of one sentence, and then that of its end.

        Returns the chart of the history at the end.
        """
        parser, at = self._from_start if at_start else self._from_anywhere, 0
        while True:
            count, chart = parser.read(words[at:])
            p[at : at + count + 1] = chart.p[: count + 1]
            if (at := at + count + 1) > len(words):
                return parser, chart
            parser = self._from_anywhere

    def score(self, sentence: str) -> float:
        if not isinstance(sentence, str):
            return super().score(sentence)
        # Unlike the scores of its words, a sentence's needs nothing after one that cannot follow.
        words = self._words(sentence)
        count, chart = self._from_start.read(np.array([self._numbers.get(w, UNK) for w in words]))
        return sum(map(math.log10, chart.p.tolist())) if chart.p[count] > 0 else -math.inf

    def score_tokens(self, tokens: Array) -> Array:
        p = np.ones(len(tokens) + 1)
        for start, end in _sentences(tokens):
            if start < end or (end < len(tokens) and tokens[end] == EOS):
                self._read(tokens[start:end], p[start:], start > 0)
        with np.errstate(divide="ignore"):
            return np.where(tokens == BOS, 0, np.log10(p[:-1]))

    def next_probabilities(self, history: Array) -> Array:
        if not len(history):  # Mixing and decoding ask only this, and it needs no second parser.
            return self.network.frequencies()
        start, end = _sentences(history)[-1]
        parser, chart = self._read(history[start:], np.empty(end - start + 1), start > 0)
        return parser.following(chart)

    def _words(self, text: str | Sequence[str]) -> list[str]:
        if isinstance(text, str):
            text = self.tokenizer.split(self._spelled(text))
        typed = strings(text, "token")
        check_length(len(words := [word for word in typed if word not in _MARKERS]))
        return words

    def _lexicon(self, words: Sequence[str]) -> Relation:
        """A row for each word of a sentence. An unknown word gets its class's share of `<unk>`."""
        entries: dict[tuple[int, int], float] = {}
        for place, (word, number) in enumerate(zip(words, self.history(words), strict=True)):
            tags, p = self.network.lexicon.row(number)
            if number == UNK and word != SPECIALS[UNK]:
                known = [self.shapes[shape] for shape in shapes_of(word) if shape in self.shapes]
                p = p * known[-1][tags] if known else p
            entries |= {(place, tag): weight for tag, weight in zip(tags, p, strict=True)}
        return Relation.listing(len(words), entries)

    def parse(self, sentence: str | Sequence[str]) -> Any:
        """The likeliest tree of some text or a list of tokens, as an `nltk.ProbabilisticTree`.

        Its `prob()` is that of its derivation. Empty phrases are left out.

        Raises:
            FstlmError: If there is no tree. The message names the first word that cannot follow.
        """
        lexicon = self._lexicon(words := self._words(sentence))
        count, chart = self._from_start.read_best(lexicon)
        if chart.p[count] > 0:
            return best_tree(self.network._replace(lexicon=lexicon), chart, self.labels, words)
        problem = "it ends too soon"
        if count < len(words):
            cause = "cannot stand there" if words[count] in self.vocabulary else "is in no rule"
            problem = f"word {count + 1}, {words[count]!r}, {cause}"
        raise FstlmError(f"the grammar has no tree for {' '.join(words)!r:.80}: {problem}")

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self.network)

    def draw_sentences(
        self, opening: Array, n: int, temperature: float, most: int, random: np.random.Generator
    ) -> Array:
        """Top-down where that gives the same distribution, since it needs no parsing."""
        if temperature == 1 and len(opening) == 1:
            return self._sampler.draw(n, most, random)
        if self.score_tokens(opening).min() == -math.inf:
            start = " ".join(self.vocabulary[word] for word in opening[1:])
            raise FstlmError(f"no sentence of the grammar starts with {start!r:.80}; try another")
        return super().draw_sentences(opening, n, temperature, most, random)

    @cached_property
    def is_finite_state(self) -> bool:
        """Whether it has no centre recursion: no symbol derives itself with words on both sides."""
        return not len(machines.centre_recursive(self.network))

    def to_fst(self) -> pynini.Fst:
        """An exact acceptor over words, without epsilons, for a grammar with no centre recursion.

        Weights are -ln p. The paths of a sentence sum, in the log semiring, to its probability.
        """
        return machines.finite_state(self.network, self.labels, self.vocabulary)

    def to_pdt(self) -> tuple[pynini.Fst, pynini.PdtParentheses]:
        """Any grammar as a pushdown transducer, with its pairs of parentheses.

        Words have the labels of `to_fst`. Each balanced path is one derivation, and costs -ln p.
        Give `pynini.pdt_compose` the option `compose_filter="expand"`, and search the result with
        `pynini.shortestpath`. `pdt_shortestpath` aborts the process if it meets a dead end.
        """
        return machines.pushdown(self.network, self.vocabulary)

    @cached_property
    def _source(self) -> Source:
        return machines.word_source(self.to_fst(), self.vocabulary)

    def source(self) -> Source:
        return self._source

    def rescore(self, lattice: pynini.Fst, n: int | None = None) -> pynini.Fst:
        """Add -ln P(words) to the `n` best paths of an acyclic lattice, and drop the others.

        By default a grammar with no centre recursion rescores every path, and any other 100.
        Labels are read as in `fstlm.lm.composition.rescore`.
        """
        if n is None and self.is_finite_state:
            return super().rescore(lattice)
        return rescore_best(self, lattice, _RESCORED if n is None else n)

    def info(self) -> dict[str, Any]:
        return {
            "kind": "grammar",
            "tokens": self.tokenizer.name,
            "vocabulary": len(self.vocabulary),
            "symbols": self.network.categories,
            "binarised_rules": len(self.network.rules()[0]),
            "finite_state": self.is_finite_state,
            **self.provenance,
        }

    def save(self, path: StrPath) -> None:
        """Write a model file, or binarised rules in NLTK's notation if the suffix is `.pcfg`."""
        if suffix(path) == ".pcfg":
            write_pcfg(path, self.network, self.labels, self.vocabulary)
        else:
            super().save(path)

    def to_part(self) -> Part:
        settings = {"provenance": self.provenance, "labels": self.labels, "shapes": [*self.shapes]}
        shares = np.array([*self.shapes.values()], np.float32).reshape(-1, len(self.labels))
        parts = {n: getattr(self, n).to_part() for n in ("vocabulary", "tokenizer", "network")}
        return Part("grammar", settings, {"shapes": shares}, parts)

    @classmethod
    def from_part(cls, part: Part) -> GrammarModel:
        vocabulary = Vocabulary.from_part(part.parts["vocabulary"])
        network = Network.from_part(part.parts["network"], len(vocabulary))
        labels, shares = (
            list(map(str, part.settings["labels"])),
            part.array("shapes", np.float32, 2),
        )
        expect(len(labels) == network.categories == shares.shape[1], "a symbol has no label")
        expect(((shares > 0) & (shares <= 1)).all(), "a share of <unk> is no probability")
        shapes = dict(zip(part.settings["shapes"], shares, strict=True))
        tokenizer = tokenizer_from_part(part.parts["tokenizer"])
        return cls(vocabulary, tokenizer, part.settings["provenance"], network, labels, shapes)
