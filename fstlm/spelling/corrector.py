"""The corrector for running text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib import resources
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fstlm import limits, markup, store
from fstlm.channel.channel import ChannelLike, as_channel
from fstlm.channel.edits import EditModel, Pairs, list_pairs
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.lm.model import LanguageModel
from fstlm.markup import Passage, Replacement
from fstlm.markup.documents import read_document
from fstlm.parallel import on_cluster, ordered_map
from fstlm.spelling import adapting, edits, exporting, readout, suggestions
from fstlm.spelling.batches import batched
from fstlm.spelling.edits import Edit
from fstlm.spelling.from_model import speller_of_model
from fstlm.spelling.lattices import Search, TextLattice
from fstlm.spelling.personal import Personal
from fstlm.spelling.second_pass import SecondPass
from fstlm.spelling.speller import Speller
from fstlm.spelling.weights import Weights, default_weights
from fstlm.text.batches import items_of, strings
from fstlm.text.corpus import Text
from fstlm.text.personal_words import read_personal_words

if TYPE_CHECKING:
    import pynini


class Checked(NamedTuple):
    """A stretch of a stream. Its edits' positions count from the start of the stream."""

    start: int
    text: str
    edits: list[Edit]

    def corrected(self) -> str:
        shifted = (
            Replacement(e.start - self.start, e.end - self.start, e.replacement) for e in self.edits
        )
        return markup.apply(self.text, shifted)


class Corrector:
    """Finds the likeliest intended text: the shortest path through input ∘ E⁻¹ ∘ L ∘ G.

    Every character outside a corrected word is kept, and capitals carry over. Numbers, addresses,
    paths, code, links and tags are left alone. A corrector is safe to share between threads.

    Attributes:
        weights: The scalars that balance the machines; see `Weights`.
        second_pass: If set, it has the last word in `correct` and `check`. It is not saved.
    """

    second_pass: SecondPass | None = None

    def __init__(self, lm: LanguageModel, channel: ChannelLike | None = None) -> None:
        """Correct to the words of a language model.

        Args:
            channel: An `EditModel`, or any transducer from intended to typed characters, whose
                weights are taken as all of -ln P(typed | intended). By default, uniform edits.
        """
        noise = EditModel.uniform() if channel is None else as_channel(channel)
        self._personal = Personal(speller_of_model(lm, noise))
        self.weights = default_weights(noise)

    @classmethod
    def of(cls, speller: Speller, weights: Weights) -> Corrector:
        """From machines that are already assembled."""
        corrector = cls.__new__(cls)
        corrector._personal, corrector.weights = Personal(speller), weights
        return corrector

    @classmethod
    def english(cls) -> Corrector:
        """The default English corrector. Each call gives a new one, sharing the same machines."""
        return cls.of(_english().speller, _english().weights)

    @classmethod
    def load(cls, path: StrPath) -> Corrector:
        with store.opened(path) as part:
            if part.kind != "corrector":
                raise FstlmError(
                    f"{path} is not a corrector; to make one from a language model, "
                    f"use fstlm build --lm {path}"
                )
            return _restored(Speller.from_part(part), part.settings)

    def _settings(self) -> dict[str, Any]:
        return {
            "weights": self.weights._asdict(),
            "words": list(self._personal.words.values()),
            "protected": sorted(self._personal.protected),
            "pairs": dict(self._personal.pairs),
        }

    def save(self, path: StrPath) -> None:
        """Write the corrector atomically, with its weights and personal words."""
        part = self.speller.to_part()
        part.settings |= self._settings()
        store.save(path, part)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.speller, self._settings()), {"second_pass": self.second_pass}

    def export(self, path: StrPath) -> None:
        """Write E, L and G for other toolkits: as a FAR if the path ends in .far, else a folder."""
        exporting.export(self.speller, path, self._personal.words)

    @property
    def speller(self) -> Speller:
        return self._personal.speller

    @property
    def lm(self) -> LanguageModel:
        return self.speller.lm

    def info(self) -> dict[str, Any]:
        """Sizes and settings, for people to read."""
        words = self.speller.words
        return {
            "kind": "corrector",
            "known_words": len(words.vocabulary),
            "suggested_words": words.suggested,
            "channel_arcs": len(self.speller.search.machine.arcs),
            "weights": self.weights._asdict(),
            **self.speller.provenance,
            "language_model": self.lm.info(),
        }

    def add_words(self, words: Iterable[str]) -> None:
        """Never change these words, and offer them for words that look like them."""
        self._personal = self._personal.with_words(words)

    def protect(self, words: Iterable[str]) -> None:
        """Never change these words."""
        self._personal = self._personal.with_protected(words)

    def add_pairs(self, pairs: Pairs | Mapping[str, str]) -> None:
        """Always replace each typed word with its intended text, however far apart they are."""
        listed = list_pairs(pairs.items() if isinstance(pairs, Mapping) else pairs)
        self._personal = self._personal.with_pairs(listed)

    def add_file(self, path: StrPath, *, encoding: str = "utf-8") -> None:
        """Read personal words, a line each: `word`, `=word` to protect, or `typed TAB intended`."""
        words, pairs = read_personal_words(path, encoding)
        self.add_pairs(pairs)
        self.add_words(word for word in words if not word.startswith("="))
        self.protect(word for word in words if word.startswith("="))

    def adapt(
        self,
        text: Text | None = None,
        pairs: Pairs | None = None,
        *,
        weight: float = 0.3,
        encoding: str = "utf-8",
    ) -> Corrector:
        """A new corrector that also knows the words and phrases of a text, or these mistakes.

        Args:
            weight: The text's share of the language model.
        """
        adapted = self.of(adapting.adapt(self.speller, text, pairs, weight, encoding), self.weights)
        adapted._personal = replace(self._personal, speller=adapted.speller)
        return adapted

    def search(self, passages: list[Passage]) -> Search:
        """The search of some passages, before weights are applied."""
        return Search.of(self._personal, passages)

    def _lattice(self, passages: list[Passage]) -> TextLattice:
        return self.search(passages).weighed(self.weights)

    def _check(self, passages: list[Passage], threshold: float) -> list[list[Edit]]:
        lattice = self._lattice(passages)
        product = lattice.compose(keep_steps=True)
        arcs = edits.best_arcs(product)
        if self.second_pass:
            arcs = self.second_pass.choose(lattice, product, arcs)
        found = edits.explained(lattice, product, arcs)
        return [[edit for edit in listed if edit.confidence >= threshold] for listed in found]

    def _correct(self, passages: list[Passage], threshold: float) -> list[str]:
        if threshold or self.second_pass:
            found = zip(passages, self._check(passages, threshold), strict=True)
            return [
                passage.corrected((e.start, e.end, e.replacement) for e in listed)
                for passage, listed in found
            ]
        lattice = self._lattice(passages)
        return edits.rewritten(passages, lattice, edits.best_arcs(lattice.compose()))

    def correct(
        self,
        text: str,
        *,
        threshold: float = 0.0,
        lines: bool = False,
        kind: str | None = None,
        columns: Sequence[str] = (),
    ) -> str:
        """The corrected text.

        Args:
            threshold: Make only the edits whose confidence is at least this.
            lines: Take each line as a document of its own. Otherwise context crosses line ends.
            kind: The text's format, such as `markdown`, `rst`, `csv` or `python`. Only its prose
                is corrected.
            columns: Those of a table that hold prose.
        """
        return "".join(
            self.correct_stream(
                [text], threshold=threshold, lines=lines, kind=kind, columns=columns
            )
        )

    def correct_batch(
        self, texts: Iterable[str], *, threshold: float = 0.0, threads: int = 1
    ) -> list[str]:
        """`correct` for each text, which is a document of its own."""
        _check_settings(threshold, threads)
        documents = list(map(markup.read, strings(texts, "text")))
        batches = batched(chain.from_iterable(documents))
        done = chain.from_iterable(
            ordered_map(lambda b: self._correct(b, threshold), batches, threads)
        )
        return ["".join(islice(done, len(passages))) for passages in documents]

    def correct_stream(
        self,
        chunks: Iterable[str],
        *,
        threshold: float = 0.0,
        lines: bool = False,
        kind: str | None = None,
        columns: Sequence[str] = (),
        threads: int = 1,
    ) -> Iterator[str]:
        """`correct` for a text that arrives in pieces. Plain text and tables need little memory."""
        _check_settings(threshold, threads)
        ready = markup.stream(chunks, kind, columns=columns, lines=lines)
        batches = chain.from_iterable(map(batched, ready))
        return map("".join, ordered_map(lambda b: self._correct(b, threshold), batches, threads))

    def check(
        self,
        text: str,
        *,
        threshold: float = 0.0,
        lines: bool = False,
        kind: str | None = None,
        columns: Sequence[str] = (),
    ) -> list[Edit]:
        """The edits that `correct` makes, in order."""
        stretches = self.check_stream(
            [text], threshold=threshold, lines=lines, kind=kind, columns=columns
        )
        return edits.Edits(edit for stretch in stretches for edit in stretch.edits)

    def check_stream(
        self,
        chunks: Iterable[str],
        *,
        threshold: float = 0.0,
        lines: bool = False,
        kind: str | None = None,
        columns: Sequence[str] = (),
        threads: int = 1,
    ) -> Iterator[Checked]:
        """`check` for a text that arrives in pieces, as `correct_stream` takes it."""
        _check_settings(threshold, threads)
        ready = markup.stream(chunks, kind, columns=columns, lines=lines)
        batches, cursor = chain.from_iterable(map(batched, ready)), markup.Cursor()
        for batch, found in ordered_map(lambda b: (b, self._check(b, threshold)), batches, threads):
            first, placed = cursor.start, []
            for passage, listed in zip(batch, found, strict=True):
                places = cursor.read(passage, [(e.start, e.end, e.replacement) for e in listed])
                pairs = zip(listed, places, strict=True)
                placed += [replace(edit, **place._asdict()) for edit, place in pairs if place]
            yield Checked(first, "".join(passage.source for passage in batch), placed)

    def check_files(
        self,
        paths: Iterable[StrPath],
        *,
        threshold: float = 0.0,
        lines: bool = False,
        kind: str | None = None,
        columns: Sequence[str] = (),
        client: Any = None,
        encoding: str = "utf-8",
    ) -> Iterator[Checked]:
        """Each file's text and edits, in order, from all cores or from a Dask client's workers.

        Unless `kind` is given, each file's name picks it.
        """
        options = {"threshold": threshold, "lines": lines, "columns": columns}
        work = partial(self._check_file, kind=kind, encoding=encoding, **options)
        listed = [Path(path).absolute() for path in items_of(paths, "path")]
        return ordered_map(work, listed) if client is None else on_cluster(client, work, listed)

    def _check_file(self, path: Path, kind: str | None, encoding: str, **options: Any) -> Checked:
        text = "".join(read_document(path, encoding))
        return Checked(0, text, self.check(text, kind=kind or markup.kind_of(path), **options))

    def suggest(self, word: str, n: int = 5) -> list[str]:
        """What a word on its own may have been meant as, best first. Never the word itself."""
        return self.suggest_batch([word], n)[0]

    def suggest_batch(self, words: Iterable[str], n: int = 5) -> list[list[str]]:
        return suggestions.suggest(self._personal, strings(words, "word"), n)

    def nbest(self, text: str, n: int = 5) -> list[readout.Reading]:
        """The likeliest readings of a text, best first. The first is what `correct` gives."""
        limits.check_count("n", n, 1, limits.NBEST)
        passages = markup.read(text)
        return list(islice(readout.readings(passages, self._lattice(passages)), n))

    def lattice(self, text: str) -> pynini.Fst:
        """The searched part of input ∘ E⁻¹ ∘ L ∘ G, as an acceptor over words with their symbols.

        Its shortest path has the words of `correct(text)`. Punctuation is on epsilon arcs.
        """
        return readout.as_acceptor(self._lattice(markup.read(text)))


def _restored(speller: Speller, settings: dict[str, Any]) -> Corrector:
    corrector = Corrector.of(speller, Weights(**settings["weights"]))
    if settings["words"] or settings["protected"] or settings["pairs"]:
        corrector.add_words(settings["words"])
        corrector.protect(settings["protected"])
        corrector.add_pairs(settings["pairs"])
    return corrector


def _check_settings(threshold: float, threads: int) -> None:
    limits.check_range("the threshold", threshold, 0, 1)
    limits.check_count("the number of threads", threads, 1, limits.THREADS)


@cache
def _english() -> Corrector:
    with resources.as_file(resources.files("fstlm") / "data" / "english.fstlm") as path:
        return Corrector.load(path)


def correct(text: str) -> str:
    """Correct text with the default English corrector."""
    return _english().correct(text)
