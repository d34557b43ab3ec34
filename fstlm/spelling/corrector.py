"""The corrector for running text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, partial
from importlib import resources
from itertools import chain, islice
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

from fstlm import limits, markup, store
from fstlm.channel.channel import ChannelLike, as_channel
from fstlm.channel.edits import EditModel
from fstlm.errors import FstlmError
from fstlm.files import StrPath
from fstlm.lm.model import LanguageModel
from fstlm.markup import Passage, Replacement
from fstlm.markup.documents import read_document
from fstlm.parallel import on_cluster, ordered_map, serial_blas, slices
from fstlm.spelling import catalogue, edits, readings, tokens
from fstlm.spelling.batches import batch_slices, batched, size_of
from fstlm.spelling.edits import Change, Edit
from fstlm.spelling.lattice import WordLattice, best_corrections
from fstlm.spelling.lookup.candidates import NO_CANDIDATES
from fstlm.spelling.model import format_1
from fstlm.spelling.model.personal import Personal
from fstlm.spelling.model.speller import ALONE, WIDE, Effort, Speller, usable
from fstlm.spelling.model.weights import Costing, Network, Weights, default_weights
from fstlm.spelling.model.words import UNKNOWN, words_of_model
from fstlm.text.batches import items_of, strings
from fstlm.text.corpus import Text
from fstlm.text.personal_words import read_personal_words
from fstlm.text.tables import Pairs, list_pairs

if TYPE_CHECKING:
    import pynini

    from fstlm.spelling.rescoring import Rescorer

_WORDS_AT_ONCE = 1000
_CHANGING = Lock()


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
        weights: What each feature of a correction costs; see `Weights`.
        network: Adds to those costs, if it has any layers.
        second_pass: If set, it changes the costs of the arcs in doubt. It is not saved.
    """

    network = Network()
    second_pass: Rescorer | None = None

    def __init__(self, lm: LanguageModel, channel: ChannelLike | None = None) -> None:
        """Correct to the words of a language model.

        Args:
            channel: An `EditModel`, or any transducer from intended to typed characters, whose
                weights are taken as all of -ln P(typed | intended). By default, uniform edits.
        """
        noise = EditModel.uniform() if channel is None else as_channel(channel)
        lm = usable(lm)
        self._personal = Personal(Speller.of(lm, noise, words_of_model(lm)))
        self.weights = default_weights(noise)

    @classmethod
    def of(cls, speller: Speller, weights: Weights, network: Network = network) -> Corrector:
        """From machines that are already assembled."""
        corrector = cls.__new__(cls)
        corrector._personal = Personal(speller)
        corrector.weights, corrector.network = weights, network
        return corrector

    @classmethod
    def english(cls, *, accurate: bool = False, masked_model: StrPath | None = None) -> Corrector:
        """The default English corrector. Each call gives a new one, sharing the same machines.

        Args:
            accurate: Ask a masked language model about the words in doubt; see `MaskedPass`.
            masked_model: The same, with this folder or this name on the Hugging Face hub.
        """
        corrector = copy(_english())
        if accurate or masked_model:
            from fstlm.spelling.masked.rescorer import DEFAULT_MODEL, MaskedPass

            corrector.second_pass = MaskedPass(masked_model or DEFAULT_MODEL)
        return corrector

    @classmethod
    def load(cls, path: StrPath, *, mapped: bool = False) -> Corrector:
        """Open a saved corrector.

        Args:
            mapped: Share the file's pages between processes. It must then not be overwritten.
        """
        with store.opened(path, mapped=mapped) as part:
            if part.kind != "corrector":
                raise FstlmError(
                    f"{path} is not a corrector; to make one from a language model, "
                    f"use fstlm build --lm {path}"
                )
            part = format_1.upgraded(part)
            network = Network.from_part(part.parts["network"])
            return _restored(Speller.from_part(part), network, part.settings)

    def _settings(self) -> dict[str, Any]:
        return {
            "weights": self.weights._asdict(),
            "words": list(self._personal.words.values()),
            "protected": sorted(self._personal.protected),
            "pairs": dict(self._personal.pairs),
        }

    def save(self, path: StrPath) -> None:
        """Write the corrector atomically, with its weights and personal words."""
        part = self._personal.base.to_part()
        part.settings |= self._settings()
        part.parts["network"] = self.network.to_part()
        store.save(path, part)

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self._personal.base, self.network, self._settings()
        return _restored, arguments, {"second_pass": self.second_pass}

    def __copy__(self) -> Corrector:
        other = type(self).__new__(type(self))
        vars(other).update(vars(self))
        return other

    def export(self, path: StrPath) -> None:
        """Write E, L and G for other toolkits: as a FAR if the path ends in .far, else a folder."""
        from fstlm.spelling.model import exporting

        exporting.export(self.speller, path)

    @property
    def speller(self) -> Speller:
        return self._personal.speller

    @property
    def lm(self) -> LanguageModel:
        return self._personal.base.lm

    def info(self) -> dict[str, Any]:
        """Sizes and settings, for people to read."""
        words = self.speller.words
        return {
            "kind": "corrector",
            "known_words": int((words.entries["word_class"] != UNKNOWN).sum()),
            "suggested_words": len(words.suggested),
            "channel": repr(self.speller.channel),
            "weights": self.weights._asdict(),
            **self.speller.provenance,
            "language_model": self.lm.info(),
        }

    def add_words(self, words: Iterable[str]) -> None:
        """Never change these words, and offer them for words that look like them."""
        listed = strings(words, "word")
        with _CHANGING:
            self._personal = self._personal.with_words(listed)

    def protect(self, words: Iterable[str]) -> None:
        """Never change these words."""
        listed = strings(words, "word")
        with _CHANGING:
            self._personal = self._personal.with_protected(listed)

    def add_pairs(self, pairs: Pairs | Mapping[str, str]) -> None:
        """Always replace each typed word with its intended text, however far apart they are."""
        listed = list_pairs(pairs.items() if isinstance(pairs, Mapping) else pairs)
        with _CHANGING:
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
        from fstlm.spelling.train import adapting

        return self._with(adapting.adapt(self._personal.base, text, pairs, weight, encoding))

    def replace(
        self,
        *,
        lm: LanguageModel | None = None,
        channel: ChannelLike | None = None,
        lexicon: StrPath | Iterable[str] | None = None,
    ) -> Corrector:
        """A new corrector with other machines, and all else of this one, its weights included.

        Args:
            lm: G. Those of its words that are new to the corrector are added.
            channel: E.
            lexicon: L: the only words to suggest, as a list or a file. The rest may still be kept.
        """
        from fstlm.spelling.train import adapting
        from fstlm.text.word_lists import list_words

        speller = self._personal.base
        if speller.is_catalogue:
            raise FstlmError("a catalogue's machines cannot be replaced; build it again")
        if lm is not None:
            speller = adapting.with_model(speller, lm)
        if channel is not None:
            speller = replace(speller, channel=as_channel(channel), stored=NO_CANDIDATES)
        if lexicon is not None:
            speller = adapting.with_lexicon(speller, list_words(lexicon, "utf-8"))
        return self._with(speller.checked())

    def _with(self, speller: Speller) -> Corrector:
        other = copy(self)
        other._personal = replace(self._personal, base=speller)
        return other

    def first_pass(self, passages: Sequence[str], *, alone: bool = False) -> WordLattice:
        """W for passages of plain prose or, if `alone`, for words without context."""
        speller, costing = self.speller, Costing(self.weights, self.network)
        if speller.is_catalogue and not alone:
            raise FstlmError("a catalogue corrects no running text; use suggest or complete")
        found = (tokens.isolated if alone else tokens.tokenize)(speller, passages)
        effort = self.second_pass.effort if self.second_pass else Effort()
        return WordLattice.of(speller, costing, ALONE if alone else effort, passages, found)

    def _lattice(self, passages: Sequence[str]) -> WordLattice:
        lattice = self.first_pass(passages)
        return self.second_pass.rescored(lattice) if self.second_pass else lattice

    def _check(self, passages: Sequence[str], threshold: float) -> dict[int, list[Edit]]:
        found = edits.explained(self._lattice(passages), self.weights)
        return {n: [e for e in listed if e.confidence >= threshold] for n, listed in found.items()}

    def _changes(self, passages: Sequence[str], threshold: float) -> dict[int, list[Change]]:
        if threshold:
            found = self._check(passages, threshold).items()
            return {n: [(e.start, e.end, e.replacement) for e in listed] for n, listed in found}
        lattice = self._lattice(passages)
        return edits.by_passage(lattice, lattice.best())

    def _correct(self, passages: list[Passage], threshold: float) -> str:
        found = self._changes([passage.text for passage in passages], threshold)
        return _corrected(passages, found)

    def _within(self, passages: list[Passage], grammar: pynini.Fst) -> str:
        from fstlm.decode.sources import as_grammar
        from fstlm.spelling import machines

        source, texts = as_grammar(grammar), [passage.text for passage in passages]
        speller, costing = (
            machines.offering(self.speller, source),
            Costing(self.weights, self.network),
        )
        lattice = WordLattice.of(speller, costing, WIDE, texts, tokens.tokenize(speller, texts))
        lattice = self.second_pass.rescored(lattice) if self.second_pass else lattice
        chosen = best_corrections(lattice.searched(machines.within(lattice, source)))
        return _corrected(passages, edits.by_passage(lattice, chosen))

    def correct(
        self,
        text: str,
        *,
        threshold: float = 0.0,
        lines: bool = False,
        kind: str | None = None,
        columns: Sequence[str] = (),
        grammar: pynini.Fst | None = None,
    ) -> str:
        """The corrected text.

        Args:
            threshold: Make only the edits whose confidence is at least this.
            lines: Take each line as a document of its own. Otherwise context crosses line ends.
            kind: The text's format, such as `markdown`, `rst`, `csv` or `python`. Only its prose
                is corrected.
            columns: Those of a table that hold prose.
            grammar: An acceptor over words, which all the text's words together have to match.
                It does not read punctuation, and its `<unk>` matches any word.
        """
        _check_settings(threshold, 1)
        passages = markup.read(text, kind, columns=columns, lines=lines)
        if grammar is None:
            return "".join([self._correct(b, threshold) for b in batched(passages, size_of)])
        if threshold:
            raise FstlmError("a threshold could leave a text that the grammar rejects; give one")
        return self._within(passages, grammar)

    def correct_batch(
        self, texts: Iterable[str], *, threshold: float = 0.0, threads: int = 1
    ) -> list[str]:
        """`correct` for each text, which is a document of its own."""
        _check_settings(threshold, threads)
        results = strings(texts, "text")
        # Most texts are plain, and each of those is its own passage. Others' passages follow them.
        documents = {n: markup.read(results[n]) for n in markup.not_plain(results)}
        passages = (
            ["" if n in documents else t for n, t in enumerate(results)]
            if documents
            else results[:]
        )
        passages += [passage.text for document in documents.values() for passage in document]
        parts, found = batch_slices(passages), dict[int, list[Change]]()
        done = ordered_map(lambda part: self._changes(passages[part], threshold), parts, threads)
        with serial_blas():
            for part, changed in zip(parts, done, strict=True):
                found |= {part.start + n: changes for n, changes in changed.items()}
        for n in filter(len(results).__gt__, found):
            results[n] = markup.apply(results[n], found[n])
        first = len(results)
        for n, document in documents.items():
            results[n], first = _corrected(document, found, first), first + len(document)
        return results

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
        batches = chain.from_iterable(batched(passages, size_of) for passages in ready)
        return ordered_map(lambda batch: self._correct(batch, threshold), batches, threads)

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
        batches = chain.from_iterable(batched(passages, size_of) for passages in ready)
        cursor = markup.Cursor()
        for batch, found in ordered_map(
            lambda b: (b, self._check([p.text for p in b], threshold)), batches, threads
        ):
            first, placed = cursor.start, []
            for number, passage in enumerate(batch):
                listed = found.get(number, [])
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
        options: dict[str, Any] = {"threshold": threshold, "lines": lines, "columns": columns}
        work = partial(self._check_file, kind=kind, encoding=encoding, **options)
        listed = [Path(path).absolute() for path in items_of(paths, "path")]
        return ordered_map(work, listed) if client is None else on_cluster(client, work, listed)

    def _check_file(self, path: Path, kind: str | None, encoding: str, **options: Any) -> Checked:
        text = "".join(read_document(path, encoding))
        return Checked(0, text, self.check(text, kind=kind or markup.kind_of(path), **options))

    def suggest(self, word: str, n: int = 5) -> list[str]:
        """What a word on its own may have been meant as, best first. Never the word itself.

        A catalogue gives whole entries, and one that was typed as it is comes first.
        """
        return self.suggest_batch([word], n)[0]

    def suggest_batch(self, words: Iterable[str], n: int = 5) -> list[list[str]]:
        return list(map(list, self._suggestions(words, n, scored=False)))

    def suggest_scored(self, word: str, n: int = 5) -> list[readings.Suggestion]:
        """`suggest`, with the probability of each suggestion."""
        return self.suggest_scored_batch([word], n)[0]

    def suggest_scored_batch(
        self, words: Iterable[str], n: int = 5
    ) -> list[list[readings.Suggestion]]:
        found = self._suggestions(words, n, scored=True)
        return [list(map(readings.Suggestion._make, scores.items())) for scores in found]

    def _suggestions(
        self, words: Iterable[str], n: int, *, scored: bool
    ) -> Iterator[dict[str, float]]:
        limits.check_count("the number of suggestions", n, 1, limits.NBEST)
        listed, speller = [word.strip() for word in strings(words, "word")], self.speller

        def find(part: slice) -> list[dict[str, float]]:
            if speller.is_catalogue:
                return catalogue.suggestions(speller, listed[part], n, scored=scored)
            return readings.suggestions(self.first_pass(listed[part], alone=True), n)

        parts = slices(len(listed), _WORDS_AT_ONCE)
        return chain.from_iterable(ordered_map(find, parts, None if len(parts) > 1 else 1))

    def complete(self, prefix: str, n: int = 5) -> list[str]:
        """The likeliest words, or entries of a catalogue, that begin like a mistyped prefix."""
        limits.check_count("the number of completions", n, 1, limits.NBEST)
        strings([prefix], "prefix")
        if self.speller.is_catalogue:
            return catalogue.completions(self.speller, prefix, n)
        return readings.completions(self.speller, prefix.strip(), n)

    def nbest(self, text: str, n: int = 5, *, threshold: float = 0.0) -> list[readings.Reading]:
        """The likeliest readings of a text, best first. The first is what `correct` gives.

        Args:
            threshold: Use only the edits whose confidence is at least this.
        """
        limits.check_count("n", n, 1, limits.NBEST)
        _check_settings(threshold, 1)
        passages = markup.read(text)
        lattice = self._lattice([passage.text for passage in passages])
        return list(islice(readings.readings(lattice, passages, threshold), n))

    def lattice(self, text: str) -> pynini.Fst:
        """W ∘ G as an acceptor over words, with their symbols and the labels of `channels.accept`.

        Its shortest path has the words of `correct(text)`. Punctuation is on epsilon arcs.
        """
        from fstlm.spelling import machines

        return machines.acceptor(self._lattice([p.text for p in markup.read(text)]))

    def machines(self, text: str) -> tuple[pynini.Fst, pynini.Fst]:
        """W and G, whose shortest path together has the words of `correct(text)` on its input side.

        W has every cost but G's. It reads words as they would be written, and writes G's tokens.
        G is the language model for those tokens, with exact back-off and no epsilon.
        """
        from fstlm.spelling import machines

        return machines.machines(self._lattice([p.text for p in markup.read(text)]))


def _corrected(passages: list[Passage], found: dict[int, list[Change]], first: int = 0) -> str:
    """Passages, numbered from `first`, with the changes that each has."""
    numbered = enumerate(passages, first)
    return "".join([p.corrected(found[n]) if n in found else p.source for n, p in numbered])


def _restored(speller: Speller, network: Network, settings: dict[str, Any]) -> Corrector:
    corrector = Corrector.of(speller, Weights(**settings["weights"]), network)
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
        return Corrector.load(path, mapped=True)


def correct(text: str) -> str:
    """Correct text with the default English corrector."""
    return _english().correct(text)
