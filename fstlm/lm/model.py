"""What every language model offers, given a way to score a stream of word numbers."""

import math
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import batched, chain, filterfalse, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

import numpy as np

from fstlm import limits, store
from fstlm.errors import FstlmError, warn
from fstlm.files import StrPath
from fstlm.fst.source import Source
from fstlm.jit import Array
from fstlm.lm.backoff.source import BackoffSource, advance_once
from fstlm.lm.composition import rescore
from fstlm.lm.distributions import draw_word_by_word, likeliest
from fstlm.lm.eval.perplexity import Perplexity, Totals
from fstlm.lm.formats import check_native
from fstlm.parallel import on_cluster, ordered_map
from fstlm.store import Part
from fstlm.text.batches import items_of, strings
from fstlm.text.corpus import Text, encode, files_of, join_lines, text_blocks, tokenize
from fstlm.text.tokenizers import Tokenizer
from fstlm.text.vocabulary import BOS, EOS, SPECIALS, UNK, Vocabulary, frame

if TYPE_CHECKING:
    import pynini

Context = str | Sequence[str]
"""The words before: a list of tokens, or text for the model's tokeniser. It stands in the middle
of a sentence unless it starts with `<s>`."""

State = int | tuple[int, ...]
"""All that a model needs to know of the words so far. Equal states have equal futures."""

_SENTENCES_A_BATCH = 4096


class WordScore(NamedTuple):
    word: str
    logp: float
    """log10."""
    order: int
    """The length of the n-gram that gave the score, or 0 in a model that has none."""
    unknown: bool


class Prediction(NamedTuple):
    word: str
    probability: float


def read_tokens(text: Text, tokenizer: Tokenizer, vocabulary: Vocabulary, encoding: str) -> Array:
    """Held-out text as one stream of `<s> ... </s>` sentences."""
    lines = text_blocks(text, encoding, tokenizer)
    blocks = [encode(block, tokenizer, vocabulary) for block in lines]
    if not any(map(len, blocks)):
        raise FstlmError("the held-out text has no words; give text with a sentence on each line")
    return np.concatenate(blocks)


class LanguageModel(ABC):
    """P(word | history). Models are immutable, and safe to share between threads.

    Attributes:
        provenance: How the model was made. It is saved with it.
        reopen: For a model that was loaded from a file, how another process gets the same.
        origin: That file, if it is a model file.
    """

    reopen: Callable[[], LanguageModel] | None = None
    origin: store.Origin | None = None

    def __init__(
        self, vocabulary: Vocabulary, tokenizer: Tokenizer, provenance: dict[str, Any]
    ) -> None:
        self.vocabulary = vocabulary
        self.tokenizer = tokenizer
        self.provenance = provenance

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A loaded model travels as its path, as long as the file is the same."""
        if self.reopen and (self.origin is None or self.origin.is_current()):
            return self.reopen, ()
        return super().__reduce_ex__(protocol)

    @abstractmethod
    def score_tokens(self, tokens: Array) -> Array:
        """The log10 probability of each of a stream of int32 word numbers, given those before.

        `<s>` starts the history anew, and scores 0. The stream need not start with it.
        """

    @abstractmethod
    def next_probabilities(self, history: Array) -> Array:
        """The float64 probability of each word after these int32 word numbers; 0 for `<s>`."""

    @abstractmethod
    def to_part(self) -> Part:
        """The model as it is saved. `fstlm.lm.loader` knows each kind."""

    @abstractmethod
    def info(self) -> dict[str, Any]:
        """Sizes and settings, for people to read."""

    def score_tokens_with_orders(self, tokens: Array) -> tuple[Array, Array]:
        """`score_tokens`, and the order of the n-gram that gave each score, or 0."""
        return self.score_tokens(tokens), np.zeros(len(tokens), np.int8)

    def source(self) -> Source:
        """The model as the decoder steps through it."""
        raise FstlmError("this kind of model is not finite-state; distil it first")

    def rescore(self, lattice: pynini.Fst) -> pynini.Fst:
        """Compose an acyclic lattice with G, with exact back-off. See `fstlm.lm.composition`."""
        return rescore(self.source(), self.vocabulary, lattice)

    def save(self, path: StrPath) -> None:
        """Write the model atomically. The suffix picks the format."""
        check_native(path)
        store.save(path, self.to_part())

    def score(self, sentence: str) -> float:
        """The log10 probability of a sentence, with `<s>` before it and `</s>` after."""
        return float(self._score_sentences(strings([sentence], "sentence"))[0])

    def score_batch(self, sentences: Iterable[str]) -> Array:
        """`score` of each sentence, blank ones included, as a float64 array."""
        given = batched(items_of(sentences, "sentence"), _SENTENCES_A_BATCH, strict=False)
        batches = (strings(b, "sentence", n * _SENTENCES_A_BATCH) for n, b in enumerate(given))
        return np.concatenate([np.empty(0), *ordered_map(self._score_sentences, batches)])

    def _score_sentences(self, sentences: list[str]) -> Array:
        # A few accents in a batch must not send all of it through Unicode's normalisation.
        accented = "\n".join(filterfalse(str.isascii, sentences))
        compose = self._spelled(accented) != accented
        text = tokenize(join_lines(sentences), self.tokenizer, compose=compose)
        tokens = frame(self.vocabulary.look_up(text), keep_blank=True)
        return np.add.reduceat(self.score_tokens(tokens), np.flatnonzero(tokens == BOS), dtype="f8")

    def word_scores(self, sentence: str) -> list[WordScore]:
        """The terms of `score`: one for each token, and one for `</s>`."""
        typed = self.tokenizer.split(self._spelled(sentence.replace("\n", " ")))
        words = [*(word for word in typed if word not in SPECIALS[BOS:]), SPECIALS[EOS]]
        tokens = self.history([SPECIALS[BOS], *words])
        logp, orders = self.score_tokens_with_orders(tokens)
        columns = (column[1:].tolist() for column in (logp, orders, tokens == UNK))
        return list(map(WordScore, words, *columns, strict=True))

    def _spelled(self, text: str) -> str:
        """With accents composed, if the vocabulary's are."""
        plain = text.isascii() or not self.vocabulary.is_composed
        return text if plain else unicodedata.normalize("NFC", text)

    def history(self, context: Context) -> Array:
        """A context as word numbers."""
        if isinstance(context, str):
            rest = context.removeprefix("<s>")
            context = ["<s>"] * (rest != context) + self.tokenizer.split(self._spelled(rest))
        return self.vocabulary.numbers(map(self._spelled, context))

    def prob(self, word: str, context: Context = ()) -> float:
        """P(word | context), not its logarithm. An unknown word gets that of `<unk>`."""
        tokens = np.append(self.history(context), self.history([word]))
        return 0.0 if tokens[-1] == BOS else 10 ** float(self.score_tokens(tokens)[-1])

    def distribution(self, context: Context = ()) -> Array:
        """P(word | context) for every word, in the order of `vocabulary`."""
        return self.next_probabilities(self.history(context))

    def predict(self, context: Context = (), n: int = 10, *, prefix: str = "") -> list[Prediction]:
        """The likeliest next words that start with `prefix`, best first. `<unk>` is left out.

        Probabilities are P(word | context), whatever the prefix. Ties go by the vocabulary's order.
        """
        limits.check_count("the number of predictions", n, 1, limits.NBEST)
        p = self.distribution(context)
        best = likeliest(p, self.vocabulary, self._spelled(prefix), n)
        return [Prediction(self.vocabulary[word], float(p[word])) for word in best]

    def sample(
        self,
        n: int = 1,
        *,
        seed: int | None = None,
        start: str = "",
        temperature: float = 1.0,
        max_tokens: int = 200,
    ) -> list[str]:
        """Draw sentences at random. The same seed gives the same ones.

        Args:
            start: Text that each sentence begins with.
            temperature: Below 1 favours likely words, and above 1 unlikely ones.
            max_tokens: A sentence that has not ended is cut off after drawing this many.
        """
        batches = self.sample_tokens(
            n, seed=seed, start=start, temperature=temperature, max_tokens=max_tokens
        )
        return [sentence for tokens in batches for sentence in self.spell(tokens, start)]

    def sample_tokens(
        self,
        n: int,
        *,
        seed: int | None = None,
        start: str = "",
        temperature: float = 1.0,
        max_tokens: int = 200,
    ) -> Iterator[Array]:
        """`sample` in bulk: batches of the drawn words as int32, with `</s>` at each end."""
        limits.check_count("the number of sentences", n, 0, math.inf)
        limits.check_count("the seed", seed or 0, 0, math.inf)
        limits.check_range("the temperature", temperature, 0.001, 1000)
        limits.check_count("the most tokens in a sentence", max_tokens, 1, math.inf)
        opening = self.history(SPECIALS[BOS] + start.removeprefix(SPECIALS[BOS]))
        entropy, most = np.random.SeedSequence(seed).entropy, min(max_tokens, 1 << 62)

        def draw_batch(done: int) -> Array:
            random = np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=[done]))
            size = min(n - done, _SENTENCES_A_BATCH)
            return self.draw_sentences(opening, size, temperature, most, random)

        return ordered_map(draw_batch, range(0, n, _SENTENCES_A_BATCH))

    def draw_sentences(
        self, opening: Array, n: int, temperature: float, most: int, random: np.random.Generator
    ) -> Array:
        """One batch of `sample_tokens`. A model that has a quicker way overrides this."""
        after = self.next_probabilities
        return draw_word_by_word(after, opening, n, temperature, most, random)

    def spell(self, tokens: Array, start: str = "") -> list[str]:
        """A batch of `sample_tokens` as sentences, each beginning with `start`."""
        opening = self.tokenizer.split(self._spelled(start.removeprefix(SPECIALS[BOS])))
        words = list(map(self.vocabulary.words.__getitem__, tokens.tolist()))
        ends = pairwise([-1, *np.flatnonzero(tokens == EOS).tolist()])
        return [self.tokenizer.join(opening + words[before + 1 : end]) for before, end in ends]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary)}

    @cached_property
    def _nodes(self) -> BackoffSource | None:
        """The table whose node numbers can serve as states, if the model has one."""
        with suppress(FstlmError):
            if isinstance(source := self.source(), BackoffSource):
                return source
        return None

    def start_state(self) -> State:
        """The state at the start of a sentence, for `advance`."""
        return (BOS,) if self._nodes is None else self._nodes.start

    def advance(self, state: State, word: str) -> tuple[float, State]:
        """log10 P(word | state), and the state after it. `</s>` leads back to the start.

        A back-off model's state is one int, which stands for the shortest history that matters.
        Any other's is the word numbers of the sentence so far.
        """
        number, nodes = self._numbers.get(self._spelled(word), UNK), self._nodes
        if number == BOS:
            return 0.0, self.start_state()
        if nodes is None and isinstance(state, tuple):
            history = (*state, number)
            logp = float(self.score_tokens(np.array(history, np.int32))[-1])
            return logp, self.start_state() if number == EOS else history
        if nodes is None or not isinstance(state, int) or not 0 <= state < len(nodes.suffix):
            raise FstlmError(f"{state!r} is not a state of this model; begin with start_state()")
        return advance_once(nodes, state, number)[:2]

    def perplexity(self, text: Text, *, client: Any = None, encoding: str = "utf-8") -> Perplexity:
        """The perplexity of a file or of sentences. Blank lines are skipped.

        It is infinite if any token has probability 0.

        Args:
            client: A Dask client, whose workers score the files of `text`.
        """
        work = partial(self._block_totals, encoding=encoding)
        found = [work(text)] if client is None else on_cluster(client, work, files_of(text))
        blocks = list(chain.from_iterable(found))
        if not any(block.tokens for block in blocks):
            raise FstlmError("there are no words to score; give text with a sentence on each line")
        result = Totals(*map(sum, zip(*blocks, strict=True))).perplexity()
        name = self.provenance.get("smoothing", "this model")
        if result.perplexity == math.inf:
            warn(f"{name} gives some of the text probability 0, so its perplexity is infinite")
        elif not self.provenance.get("normalized", True):
            warn(f"{name} is not normalised, so its perplexity cannot be compared with others")
        return result

    def _block_totals(self, text: Text, encoding: str) -> list[Totals]:
        return list(ordered_map(self.totals, text_blocks(text, encoding, self.tokenizer)))

    def totals(self, block: str) -> Totals:
        """What some lines add to a perplexity."""
        tokens = encode(block, self.tokenizer, self.vocabulary)
        return Totals.of(block, self.tokenizer, tokens, self.score_tokens(tokens))
