"""The transducer that `train_pairs` makes.

input  ∘  units, priced by the window  ∘  joint n-gram model  ∘  text model
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fstlm import limits, store
from fstlm.errors import FstlmError, warn
from fstlm.files import StrPath
from fstlm.fst import att, binary, bridge
from fstlm.fst.compose import Product, compose
from fstlm.fst.paths import best_states, paths
from fstlm.fst.source import Source
from fstlm.jit import Array
from fstlm.lm.backoff.model import BackoffModel
from fstlm.lm.formats import format_of
from fstlm.store import Part, expect
from fstlm.text.vocabulary import EOS, UNK
from fstlm.transduction.pairs.export import text_acceptor, transducer
from fstlm.transduction.pairs.text_source import text_source, words_of
from fstlm.transduction.pairs.units import END, FIRST_UNIT, SEPARATORS, Matches, Units
from fstlm.transduction.pairs.window import Window
from fstlm.transduction.transducer import Transducer, Transduction

if TYPE_CHECKING:
    import pynini

_BEAM, _BEAM_WITH_TEXT = 9.0, 12.0
"""A text model repays an edit only some symbols later, and the path has to live until then."""

_RULED_OUT = 7.0
"""A unit is not searched where the window's cost for it is above this."""

_SYMBOLS_A_SEARCH = 2000
_PATHS_AN_OUTPUT = 30
"""Paths that cut one output differently are all listed, so this bounds the work for n-best."""


class Weights(NamedTuple):
    """What is added to the joint n-gram model's cost."""

    window: float = 0.5
    """Times the window's cost."""
    text: float = 0.0
    """Times the text model's cost."""
    symbol: float = 0.0
    """For each symbol written."""
    edit: float = 0.0
    """For each unit that is not a copy."""


class Candidates(NamedTuple):
    """Some lines, and the units that may read them. Weights play no part in it."""

    symbols: list[str]
    """Each line's, followed by END."""
    matches: Matches
    window_costs: Array


@dataclass(frozen=True, eq=False, repr=False)
class PairModel(Transducer):
    """A joint n-gram transducer from observed to intended text (Bisani and Ney, 2008).

    Attributes:
        units: An observed symbol each, with the intended symbols that it stands for.
        joint: An n-gram model whose words are the units.
        window: Prices units by the input on both sides of them. It may be None.
        text: An n-gram model of the output, or None.
    """

    units: Units
    joint: BackoffModel
    window: Window | None = None
    text: BackoffModel | None = None
    weights: Weights = field(default_factory=Weights)
    provenance: dict[str, Any] = field(default_factory=dict)

    lines_per_task = 256

    def __repr__(self) -> str:
        return f"<PairModel of order {self.joint.order}, {self.info()['units']:,} units>"

    def invert(self) -> PairModel:
        """The joint n-gram model alone, with its inputs and outputs swapped.

        A window and a text model serve one direction only, so training on swapped pairs does
        better.
        """
        provenance = {**self.provenance, "inverted": not self.provenance.get("inverted")}
        return PairModel(self.units.inverted(), self.joint, provenance=provenance)

    @cached_property
    def _source(self) -> Source:
        if self.text is None:
            return self.joint.source()
        return text_source(self.joint, self.units, self.text, self.weights.text)

    @cached_property
    def _unit_costs(self) -> Array:
        units = self.units
        return self.weights.symbol * units.output_sizes + self.weights.edit * units.is_edit

    def check(self, lines: Sequence[str]) -> None:
        if (longest := max(map(len, lines), default=0)) > limits.TRANSDUCED_CHARS:
            raise FstlmError(
                f"a line has {longest:,} characters, and the limit is "
                f"{limits.TRANSDUCED_CHARS:,}; split it"
            )
        counts = Counter(chain.from_iterable(map(self.units.symbols, lines)))
        if unknown := [(s, n) for s, n in counts.most_common() if s not in self.units.alone]:
            names = ", ".join(f"{symbol!r:.30}" for symbol, _ in unknown[:5])
            warn(
                f"the pairs never had {names}{' and others' * (len(unknown) > 5)}; "
                f"{sum(n for _, n in unknown):,} such symbol(s) were "
                f"{'copied' if self.units.copies else 'skipped'}"
            )

    def search(self, lines: Sequence[str], n: int) -> list[list[Transduction]]:
        if n > 1:
            return [self._n_best(line, n) for line in lines]
        return [[best] for some in self.candidates(lines) for best in self.best(some)]

    def candidates(self, lines: Sequence[str], wider: float = 0.0) -> Iterator[Candidates]:
        """For a few lines at a time. `wider` admits units that cost so many nats more."""
        symbols: list[str] = []
        for number, line in enumerate(lines, 1):
            symbols += *self.units.symbols(line), END
            if len(symbols) < _SYMBOLS_A_SEARCH and number < len(lines):
                continue
            groups = self.units.groups_of(symbols)
            places, units = self.units.matches(symbols, groups)
            costs = np.zeros(len(units), np.float32)
            if self.window is not None:
                priced = self.window.costs(self.units, groups)
                costs[: len(priced)] = priced
                # The likeliest unit at each place stays, however many share the probability.
                least = np.minimum.reduceat(priced, np.searchsorted(places, range(len(groups))))
                kept = (costs <= least[places] + _RULED_OUT + wider) | ~self.units.is_edit[units]
                places, units, costs = places[kept], units[kept], costs[kept]
            yield Candidates(symbols, Matches(places, units), costs)
            symbols = []

    def _product(self, found: Candidates, wider: float = 0, *, keep_steps: bool = False) -> Product:
        units, weights, (places, labels) = self.units, self.weights, found.matches
        costs = weights.window * found.window_costs + self._unit_costs[labels]
        if self.text is not None and units.copies and (unknown := labels == UNK).any():
            words = words_of(self.text, [found.symbols[place] for place in places[unknown]])
            labels = labels.copy()
            labels[unknown] = len(units.listed) + 1 + words
        lattice = units.lattice(found.matches, labels, costs, len(found.symbols))
        beam = (_BEAM if self.text is None else _BEAM_WITH_TEXT) + wider
        return compose(lattice, self._source, beam=beam, keep_steps=keep_steps)

    def _outputs(self, found: Candidates, tags: Array) -> Iterator[str]:
        """What each line becomes on the path whose arcs have these tags."""
        units, separator = self.units, SEPARATORS[self.units.tokens[1]]
        places, numbers = (column[tags[tags >= 0]] for column in found.matches)
        chunks = [units.listed[number][1] for number in numbers.tolist()]
        for at in np.flatnonzero((numbers == UNK) & units.copies):
            chunks[at] = (found.symbols[places[at]],)
        for start, stop in pairwise([0, *np.flatnonzero(numbers == EOS).tolist()]):
            yield " ".join(separator.join(chain.from_iterable(chunks[start:stop])).split())

    def best(self, found: Candidates) -> list[Transduction]:
        """Each line's best output. All paths meet at a line's end, so one search serves them."""
        product = self._product(found)
        states = best_states(product)
        if states is None:
            raise FstlmError("the model gives the input no path, so it is damaged; train it again")
        arcs = product.lattice.arcs[states["arc"]]
        costs = np.diff(states["cost"][arcs["label"] == EOS], prepend=0).tolist()
        return list(map(Transduction, self._outputs(found, arcs["tag"]), costs, strict=True))

    def _n_best(self, line: str, n: int) -> list[Transduction]:
        wider = math.log(n)
        found = next(self.candidates([line], wider))
        product = self._product(found, wider, keep_steps=True)
        arcs = product.lattice.arcs
        keys = np.append(self.units.output_keys[found.matches.units], -1)[arcs["tag"]]
        outputs: dict[str, float] = {}
        for path in islice(paths(product, keys), _PATHS_AN_OUTPUT * n):
            cost = float(path.source_costs.sum() + arcs["cost"][path.arcs].sum(dtype=np.float64))
            outputs.setdefault(next(self._outputs(found, arcs["tag"][path.arcs])), cost)
            if len(outputs) == n:
                break
        return [Transduction(*output) for output in outputs.items()]

    def to_fst(self, *, expand: bool = False) -> pynini.Fst:
        """The joint n-gram model as a transducer from input to output, with weights -ln p.

        Symbol tables are attached. A character's label is its code point, as with pynini's `utf8`
        tokens. The window is not in it, and the text model is `text_fst()`.

        Args:
            expand: Replace back-off arcs, which pynini reads as epsilons, with exact arcs for
                every unit. It suits small models: see `limits.EXPANDED_ARCS`.
        """
        return bridge.to_pynini(*transducer(self.joint, self.units, self._unit_costs, expand))

    def text_fst(self, *, expand: bool = False) -> pynini.Fst:
        """The text model, weighted as fitted, as an acceptor of `to_fst()`'s outputs.

        Compose the input with `to_fst()` first, and then with this: their product is very large.
        """
        if self.text is None:
            raise FstlmError("this transducer has no text model; train it with a corpus as text")
        return bridge.to_pynini(*text_acceptor(self.text, self.units, self.weights.text, expand))

    def save(self, path: StrPath, *, format: str | None = None) -> None:
        """Write the model file atomically, or `to_fst()` if the name ends in .fst or .att.

        Args:
            format: `fstlm`, `openfst` or `att`, in place of what the suffix stands for.
        """
        if (format := check_format(path, format)) == "fstlm":
            store.save(path, self.to_part())
        else:
            write = att.write if format == "att" else binary.write
            write(path, *transducer(self.joint, self.units, self._unit_costs, expand=False))
            if self.window is not None or self.text is not None:
                warn(f"{path} holds the joint n-gram model alone, without a window or a text model")

    def info(self) -> dict[str, Any]:
        return {
            "kind": "joint n-gram transducer",
            "order": self.joint.order,
            "tokens": self.units.tokens,
            "units": len(self.units.listed) - FIRST_UNIT,
            "ngrams": self.joint.sizes,
            "window": self.window is not None,
            "text_ngrams": [] if self.text is None else self.text.sizes,
            "weights": self.weights._asdict(),
            **self.provenance,
        }

    def to_part(self) -> Part:
        held = {name: getattr(self, name) for name in ("units", "joint", "window", "text")}
        parts = {name: value.to_part() for name, value in held.items() if value is not None}
        settings = {"weights": self.weights._asdict(), "provenance": self.provenance}
        return Part("pair_model", settings, parts=parts)

    @classmethod
    def from_part(cls, part: Part) -> PairModel:
        parts, weights = part.parts, Weights(**part.settings["weights"])
        units, joint = Units.from_part(parts["units"]), BackoffModel.from_part(parts["joint"])
        expect(len(units.listed) == len(joint.vocabulary), "the units are not the model's words")
        expect(all(map(math.isfinite, weights)), "a bad weight")
        window = Window.from_part(parts["window"], units) if "window" in parts else None
        text = BackoffModel.from_part(parts["text"]) if "text" in parts else None
        return cls(units, joint, window, text, weights, dict(part.settings["provenance"]))


def check_format(path: StrPath, chosen: str | None = None) -> str:
    """The format in which a transducer would be written."""
    if (format := format_of(path, chosen)) not in ("fstlm", "openfst", "att"):
        raise FstlmError(
            f"cannot write {path}: a transducer has no {format} form; choose .fstlm, .fst or .att"
        )
    return format
