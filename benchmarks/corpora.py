"""The benchmarks' inputs, made once and kept in a folder."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import fstlm
from benchmarks.harness import ROOT, run
from fstlm import channels
from fstlm.files import read_lines, write_atomic
from fstlm.spelling.train.survey import survey
from recipes.english import ingredients, texts

_TYPO_RATE, _TYPO_WORDS = 0.06, 15_000


def _write(path: Path, lines: Iterable[str], words: float = float("inf")) -> None:
    with write_atomic(path) as stream:
        for line in lines:
            stream.write(line.encode() + b"\n")
            if (words := words - line.count(" ") - 1) <= 0:
                break


@dataclass(frozen=True)
class Corpora:
    """Each method makes one input unless it is there already.

    Attributes:
        own_corpus: A sentence on each line, in place of the prose from packages.
        own_typos: Text with mistakes, in the first column if there are tabs.
    """

    folder: Path
    own_corpus: Path | None
    own_typos: Path | None

    @property
    def _packages(self) -> ingredients.Ingredients:
        return ingredients.fetch(ROOT / "build/ingredients")

    def made(self, name: str, command: str) -> None:
        if not (self.folder / name).exists():
            run(command, self.folder)

    def words_in(self, name: str) -> int:
        return sum(len(line.split()) for _, line in read_lines(self.folder / name))

    def real(self) -> Path:
        """About 12M words of tokenised prose. `lmplz` refuses `<unk>`, so it is renamed."""
        if not (path := self.folder / "real.txt").exists():
            if self.own_corpus:
                lines = [line for _, line in read_lines(self.own_corpus) if line.strip()]
            else:
                found = self._packages
                prose = (source(found) for source in (*texts.EDITED, texts.chat))
                manuals = (texts.manual(found, name) for name in ingredients.MANUALS.values())
                lines = survey(chain(*prose, *map(texts.sentences_of, manuals))).sentences
            _write(path, (line.replace("<unk>", "UNK") for line in lines if line))
        return path

    def _sampled(self, seed: int) -> Iterator[str]:
        lm = fstlm.train(self.real(), 3)
        for tokens in lm.sample_tokens(10**9, seed=seed):
            yield from (s.replace("<unk>", "UNK") for s in lm.spell(tokens) if s)

    def text(self, millions: int) -> None:
        """Real text as far as it goes, then text sampled from its trigram."""
        if not (path := self.folder / f"{millions}M.txt").exists():
            real = (line for _, line in read_lines(self.real()))
            _write(path, chain(real, self._sampled(0)), millions * 1e6)

    def unseen(self, millions: int) -> None:
        """Sampled text that is in no corpus."""
        if not (path := self.folder / f"unseen{millions}M.txt").exists():
            _write(path, self._sampled(1), millions * 1e6)

    def typos(self) -> int:
        """Returns the number of words."""
        if self.own_typos:
            _write(
                self.folder / "typos.txt", (s.split("\t")[0] for _, s in read_lines(self.own_typos))
            )
        else:
            clean = " ".join(texts.encyclopedia(self._packages, held_out=True)).replace(". ", ".\n")
            typed = channels.sample(channels.keyboard(), clean, rate=_TYPO_RATE)
            _write(self.folder / "typos.txt", typed.split("\n"), _TYPO_WORDS)
        return self.words_in("typos.txt")

    def long_typos(self) -> int:
        """A million words of varied prose, one in a hundred mistyped."""
        if not (path := self.folder / "long.txt").exists():
            clean = "\n\n".join(
                chain(texts.encyclopedia(self._packages), texts.speeches(self._packages))
            )
            _write(path, channels.sample(channels.keyboard(), clean, rate=0.01).split("\n"), 1e6)
        return self.words_in("long.txt")
