"""`CtcDecoder`: from a recogniser's frames to transcripts."""

import copy
from collections.abc import Iterable, Sequence
from typing import Self

from fstlm import limits
from fstlm.decode.words import Scales
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.lm.model import LanguageModel
from fstlm.parallel import ordered_map
from fstlm.speech import tuning, vocabulary
from fstlm.speech.frames import FrameArray, checked
from fstlm.speech.hotwords import HotwordList, phrases_of
from fstlm.speech.labels import LabelList, Labels
from fstlm.speech.machines import Machines, Weights
from fstlm.speech.stream import Stream
from fstlm.speech.transcript import Transcript
from fstlm.text.batches import strings
from fstlm.text.pronunciations import Pronunciations

_BEAM, _LM_WEIGHT = 11.0, 1.0
_WORD_BONUS, _LETTER_BONUS = -1.5, 1.25
"""For each unit of the model's weight."""


class CtcDecoder:
    """Finds the likeliest words for the output of a CTC recogniser. Threads may share one."""

    def __init__(
        self,
        labels: LabelList,
        lm: LanguageModel | None = None,
        *,
        lexicon: Pronunciations | StrPath | None = None,
        blank: int | None = None,
        hotwords: HotwordList = (),
        lm_weight: float = _LM_WEIGHT,
        word_bonus: float | None = None,
        letter_bonus: float | None = None,
        unknown_cost: float = 0.0,
    ) -> None:
        """Build the machines, to decode any number of utterances.

        Args:
            labels: The label of each column, or a tokeniser's `get_vocab()`: letters with `|` or
                a space between words, SentencePiece or WordPiece pieces, or phonemes.
            lm: A model of words or of characters.
            lexicon: Each word's pronunciations as lists of labels, or a file of them. Only its
                words are then recognised.
            blank: The blank's column. By default it is found by its name, or else comes last.
            hotwords: Words or phrases to favour, which may be new to the model; or each one's
                boost in nats.
            lm_weight: What the model's costs are multiplied by. At 0 the model is not used.
            word_bonus: Nats taken off for each word. By default -1.5 times the model's weight.
            letter_bonus: Nats taken off for each frame that says a letter, not a blank or a
                space. It makes up for the model's liking for short words, so by default it is 1.25
                times the model's weight.
            unknown_cost: Nats added to the language cost of a word that the model lacks.
        """
        Scales.checked(lm_weight, 0)
        lm, weight = (lm, lm_weight) if lm is not None and lm_weight else (None, 0.0)
        self._labels = Labels.of(labels, blank)
        if lexicon is None:
            self._vocabulary = vocabulary.spelled(self._labels, lm)
        else:
            self._vocabulary = vocabulary.pronounced(self._labels, lm, lexicon)
        word = _WORD_BONUS * min(weight, 2) + 0.0 if word_bonus is None else word_bonus
        letter = _LETTER_BONUS * min(weight, 2) if letter_bonus is None else letter_bonus
        self._build(hotwords, Weights(weight, word, unknown_cost, letter))

    def _build(self, hotwords: HotwordList, weights: Weights) -> None:
        phrases = phrases_of(hotwords, self._vocabulary.grammar.of_letters)
        self._machines = Machines.of(self._labels, self._vocabulary, phrases, weights)

    @property
    def weights(self) -> dict[str, float]:
        """The four weights by their names, to keep and pass to another decoder."""
        return self._machines.weights._asdict()

    def with_hotwords(self, hotwords: HotwordList) -> Self:
        """A copy with these hotwords in place of its own."""
        other = copy.copy(self)
        other._build(hotwords, self._machines.weights)
        return other

    def stream(self, n: int = 1, *, beam: float = _BEAM) -> Stream:
        """For live audio: `feed` it frames as they come, and ask for its `results` at any time."""
        return Stream(self._machines, self._labels, n, beam)

    def decode(self, log_probs: FrameArray, n: int = 1, *, beam: float = _BEAM) -> list[Transcript]:
        """The `n` best distinct transcripts of one utterance, best first.

        Args:
            log_probs: Frames by labels, in NumPy or as a tensor. Logits and probabilities do too.
            beam: How many nats behind the best a reading may fall. It grows by half, twice at most,
                while fewer than `n` are found.
        """
        stream = self.stream(n, beam=beam)
        stream.feed(log_probs)
        return stream.results()

    def decode_batch(
        self,
        utterances: Iterable[FrameArray],
        n: int = 1,
        *,
        lengths: Sequence[int] | None = None,
        beam: float = _BEAM,
        threads: int | None = None,
    ) -> list[list[Transcript]]:
        """`decode` each utterance, on every core unless `threads` says how many.

        Args:
            utterances: Arrays, or one of utterances by frames by labels.
            lengths: How many frames of each are not padding.
        """
        if threads is not None:
            limits.check_count("the number of threads", threads, 1, limits.THREADS)
        if lengths is not None:
            if len(lengths) != len(listed := list(utterances)):
                raise FstlmError(
                    f"there are {len(listed):,} utterances, and {len(lengths):,} lengths"
                )
            for rows, length in zip(listed, lengths, strict=True):
                limits.check_count("a length", int(length), 0, len(rows))
            utterances = (rows[: int(size)] for rows, size in zip(listed, lengths, strict=True))

        def decode(numbered: tuple[int, FrameArray]) -> list[Transcript]:
            try:
                return self.decode(numbered[1], n, beam=beam)
            except FstlmError as error:
                raise FstlmError(f"utterance {numbered[0]:,}: {error}") from None

        return list(ordered_map(decode, enumerate(utterances), threads))

    def tune(self, utterances: Iterable[FrameArray], transcripts: Iterable[str]) -> CtcDecoder:
        """A copy whose `weights` leave the fewest words wrong in these transcribed utterances.

        Case and punctuation are ignored. Twenty utterances are a start, and a hundred are plenty.
        """
        if not self._machines.has_model:
            raise FstlmError("there are no weights to tune; give the decoder a language model")
        rows = [checked(utterance, len(self._labels.names)) for utterance in utterances]
        texts = strings(transcripts, "transcript")
        if not rows or len(rows) != len(texts):
            raise FstlmError(
                f"there are {len(rows):,} utterances and {len(texts):,} transcripts; give a list "
                "with a string for each utterance"
            )

        def weighted(weights: Weights) -> CtcDecoder:
            other = copy.copy(self)
            other._machines = self._machines.weighted(weights, self._labels)
            return other

        def errors(weights: Weights) -> int:
            heard = (best.text for [best] in weighted(weights).decode_batch(rows))
            return tuning.words_wrong(heard, texts, spaced=bool(self._machines.joiner))

        return weighted(tuning.descend(errors, self._machines.weights))
