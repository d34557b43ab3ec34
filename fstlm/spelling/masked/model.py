"""What a pretrained masked language model charges for the words that could fill a gap."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched, groupby, islice
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from fstlm.errors import require_extra
from fstlm.jit import Array
from fstlm.spelling.masked.loader import load

_BEFORE, _AFTER = 14, 12
"""Pieces of context on each side of a gap."""

_CONTEXT_CHARS = 200
"""More than those pieces hold."""

_MOST_PIECES = 4
"""A longer text is scored by its first piece, since each piece takes a pass through the model."""

_PIECES_AT_ONCE = {"cpu": 512, "cuda": 16_384, "mps": 4096}

type Pieces = tuple[int, ...]


class Gap(NamedTuple):
    """A place in a text, and what could stand there."""

    before: str
    texts: Sequence[str]
    after: str
    whole: Sequence[bool]
    """For each text, whether all its pieces are worth scoring, or only the first."""


SCORE = np.dtype([("cost", "f4"), ("pieces", "i4"), ("scored", "i4")])
"""-ln P(the first `scored` of a text's pieces | the context)."""


class MaskedModel:
    """A model of the BERT family, from the Hugging Face hub by name or from a folder.

    It runs on a GPU if PyTorch sees one, and otherwise in 8-bit integers where that is faster.
    """

    def __init__(self, name: str) -> None:
        self._torch = torch = require_extra("torch", "accurate")
        tokenizer, network = load(name)
        self._first, self._mask, self._last = tokenizer(tokenizer.mask_token).input_ids
        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.encode_special_tokens = True  # "<mask>" in a user's text is only text.
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        self._network, self._lock = network.to(self._device), Lock()
        network.base_model.register_forward_hook(self._first_masks, with_kwargs=True)
        if self._device == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX"):
            from fstlm.spelling.masked.quantized import quantize

            quantize(network)

    def _first_masks(self, _: Any, args: Any, options: dict[str, Any], output: Any) -> None:
        """Keep each row's state at its first mask, so that the output layer reads no other."""
        masks = (args[0] if args else options["input_ids"]) == self._mask
        output.last_hidden_state = output.last_hidden_state[masks & (masks.cumsum(1) == 1)][:, None]

    def scores(self, gaps: Sequence[Gap]) -> Array:
        """A SCORE for each text of each gap, in order.

        A text of k pieces fills k masks from left to right, by the chain rule. Texts share the
        passes that they can, so all those of one piece take one pass together.
        """
        scores = np.zeros(sum(len(gap.texts) for gap in gaps), SCORE)
        wanted, number = defaultdict[Pieces, list[tuple[int, int]]](list), 0
        for gap, (left, right, texts) in zip(gaps, self._encoded(gaps), strict=True):
            for pieces, whole in zip(texts, gap.whole, strict=True):
                size = len(pieces) if whole and len(pieces) <= _MOST_PIECES else min(len(pieces), 1)
                for at in range(size):
                    masks = (self._mask,) * (size - at)
                    wanted[*left, *pieces[:at], *masks, *right].append((number, pieces[at]))
                scores[number], number = (0.0, len(pieces), size), number + 1
        for batch in self._batches(list(wanted)):
            asked = [(row, *pair) for row, inputs in enumerate(batch) for pair in wanted[inputs]]
            rows, numbers, targets = map(list, zip(*asked, strict=True))
            with self._lock, self._torch.inference_mode():
                logp = self._logits(batch).log_softmax(-1)[rows, targets].cpu().numpy()
            np.subtract.at(scores["cost"], numbers, logp)
        return scores

    def _encoded(self, gaps: Sequence[Gap]) -> Iterator[tuple[Pieces, Pieces, list[Pieces]]]:
        """For each gap, the pieces to its left, those to its right, and those of each text."""
        texts = [text for gap in gaps for text in _plain(gap)]
        encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        pieces = (tuple(encoding.ids) for encoding in encodings)
        for gap in gaps:
            left, right, *fillers = islice(pieces, 2 + len(gap.texts))
            yield (self._first, *left[-_BEFORE:]), (*right[:_AFTER], self._last), fillers

    def _batches(self, inputs: list[Pieces]) -> Iterator[tuple[Pieces, ...]]:
        """Each has inputs of one length, so nothing is spent on padding."""
        room = _PIECES_AT_ONCE.get(str(self._device), _PIECES_AT_ONCE["cpu"])
        for length, alike in groupby(sorted(inputs, key=len), len):
            yield from batched(alike, room // length, strict=False)

    def _logits(self, batch: Sequence[Pieces]) -> Any:
        return self._network(self._torch.tensor(batch, device=self._device)).logits[:, 0]


def _plain(gap: Gap) -> list[str]:
    """The two contexts and then the texts, in the style that takes the fewest pieces."""
    before, after = gap.before[-_CONTEXT_CHARS:], gap.after[:_CONTEXT_CHARS]
    left, right = " ".join(before.split()), " ".join(after.split())
    space = " " * bool(left and before[-1].isspace())
    texts = [
        left,
        " " * bool(right and after[0].isspace()) + right,
        *(space + t for t in gap.texts),
    ]
    shouted = (left[-20:] + gap.texts[0] + right[:20]).isupper()
    plain = (text.replace("’", "'").encode(errors="replace").decode() for text in texts)
    return [text.lower() if shouted else text for text in plain]
