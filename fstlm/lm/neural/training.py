"""From text to a neural model: epochs, early stopping and checkpoints."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from fstlm import limits, progress, store
from fstlm.errors import FstlmError, warn
from fstlm.files import StrPath
from fstlm.jit import Array
from fstlm.lm.model import read_tokens
from fstlm.lm.neural.learner import Learner, Settings, first_weights
from fstlm.lm.neural.model import NeuralModel, weights_from_part
from fstlm.lm.neural.network import Network, pick_device
from fstlm.store import Part
from fstlm.text.corpus import Corpus, Text, read_corpus
from fstlm.text.tokenizers import Tokenizer, get_tokenizer
from fstlm.text.vocabulary import BOS
from fstlm.text.word_lists import Words

_ASIDE_SHARE, _ASIDE_TOKENS = 0.05, 100_000


def _set_aside(tokens: Array) -> tuple[Array, Array]:
    """The text to train on, and its last sentences."""
    starts = np.flatnonzero(tokens == BOS)
    if len(starts) < 2:
        raise FstlmError("one sentence is too little to set some aside; give more, or --held-out")
    aside = max(int(len(starts) * min(_ASIDE_SHARE, _ASIDE_TOKENS / len(tokens))), 1)
    warn(
        f"no held-out text was given, so the last {aside:,} of the {len(starts):,} sentences "
        "were set aside to tell when to stop"
    )
    return tokens[: starts[-aside]], tokens[starts[-aside] :]


class _Run:
    """One training, between two epochs."""

    def __init__(self, corpus: Corpus, held: Array, settings: Settings, device: str | None) -> None:
        self._corpus, self._held, self._settings, self._device = corpus, held, settings, device
        digest = xxhash.xxh3_64(corpus.vocabulary.lines)
        for tokens in (corpus.tokens, held):
            digest.update(tokens.tobytes())
        self._identity = {"text": digest.hexdigest(), **settings._asdict()}
        counts = np.bincount(corpus.tokens, minlength=len(corpus.vocabulary))
        self._best = first_weights(counts, settings)
        self._learner = Learner(Network(self._best, device), corpus.tokens, settings)
        self.perplexities: list[float] = []

    def model(self) -> NeuralModel:
        """As it was after the best epoch so far."""
        tokens, vocabulary, tokenizer = self._corpus
        provenance: dict[str, Any] = {
            **self._settings._asdict(),
            "held_out_perplexities": self.perplexities,
            "words": len(tokens) - 2 * int(np.count_nonzero(tokens == BOS)),
        }
        return NeuralModel(vocabulary, tokenizer, provenance, self._best, self._device)

    def add_epoch(self, advance: Callable[[float], None]) -> None:
        self._learner.run_epoch(len(self.perplexities), advance)
        weights = self._learner.network.weights()
        latest = NeuralModel(*self._corpus[1:], {}, weights, self._device)
        logp = latest.score_tokens(self._held)[self._held != BOS].mean(dtype=np.float64)
        if not -logp < 300:
            raise FstlmError("training diverged; lower --learning-rate")
        if 10**-logp < min(self.perplexities, default=math.inf):
            self._best = weights
        self.perplexities.append(float(10**-logp))

    def epochs_since_best(self) -> int:
        return int(np.argmin(self.perplexities[::-1])) if self.perplexities else 0

    def save(self, path: StrPath) -> None:
        parts = {
            "lm": self.model().to_part(),
            "latest": Part("weights", arrays=self._learner.network.weights()),
            "moments": self._learner.moments(),
        }
        store.save(path, Part("checkpoint", self._identity, parts=parts))

    def resume(self, path: StrPath) -> None:
        with store.opened(path) as part:
            if part.kind != "checkpoint":
                raise FstlmError(f"{path} is not a checkpoint, and would be lost; name another")
            if changed := [k for k, value in self._identity.items() if part.settings[k] != value]:
                raise FstlmError(
                    f"{path} is from training with other {' and '.join(changed)}; repeat that "
                    "command exactly, or remove the file to start again"
                )
            best = NeuralModel.from_part(part.parts["lm"])
            self._best = best.weights
            self.perplexities = list(map(float, best.provenance["held_out_perplexities"]))
            latest = weights_from_part(part.parts["latest"], len(self._corpus.vocabulary))
            network = Network(latest, self._device)
            self._learner = Learner(network, self._corpus.tokens, self._settings)
            self._learner.restore(part.parts["moments"])


def train_neural(
    text: Text,
    *,
    held_out: Text | None = None,
    size: int = 256,
    epochs: int = 12,
    dropout: float = 0.25,
    learning_rate: float = 0.006,
    patience: int = 3,
    seed: int = 0,
    device: str | None = None,
    checkpoint: StrPath | None = None,
    report: Callable[[int, float], None] | None = None,
    tokens: str | Tokenizer = "whitespace",
    min_count: int = 1,
    vocabulary: Words | None = None,
    encoding: str = "utf-8",
) -> NeuralModel:
    """Train a recurrent model, and return it as it was after its best epoch.

    It needs the `neural` extra. The arguments not listed are those of `train`.

    Args:
        held_out: Text whose perplexity picks the best epoch. Without it, the end of `text` is set
            aside, with a warning.
        size: Of an embedding, and of the LSTM's state.
        epochs: The most passes over the text. The learning rate falls to 0 over this many.
        patience: Stop after this many epochs without a new best.
        seed: The same seed gives the same model on the same processor and number of threads.
        device: PyTorch's name for where to train. By default a GPU if there is one.
        checkpoint: A file that is written after each epoch. If it exists, training resumes from it.
        report: Called after each epoch with its number, from 1, and the held-out perplexity.
    """
    limits.check_count("the size", size, 1, limits.NEURAL_SIZE)
    limits.check_count("the number of epochs", epochs, 1, math.inf)
    limits.check_range("dropout", dropout, 0, 0.95)
    limits.check_range("the learning rate", learning_rate, 1e-9, 1)
    limits.check_count("the patience", patience, 1, math.inf)
    limits.check_count("the seed", seed, 0, math.inf)
    pick_device(device)
    corpus = read_corpus(
        text, get_tokenizer(tokens), min_count=min_count, vocabulary=vocabulary, encoding=encoding
    )
    if held_out is None:
        kept, held = _set_aside(corpus.tokens)
        corpus = corpus._replace(tokens=kept)
    else:
        held = read_tokens(held_out, corpus.tokenizer, corpus.vocabulary, encoding)
    run = _Run(corpus, held, Settings(size, epochs, dropout, learning_rate, seed), device)
    if checkpoint is not None and Path(checkpoint).exists():
        run.resume(checkpoint)
    while len(run.perplexities) < epochs and run.epochs_since_best() < patience:
        with progress.task(f"Epoch {len(run.perplexities) + 1} of {epochs}", 1) as advance:
            run.add_epoch(advance)
        if checkpoint is not None:
            run.save(checkpoint)
        if report is not None:
            report(len(run.perplexities), run.perplexities[-1])
    return run.model()
