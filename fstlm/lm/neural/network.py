"""One LSTM layer between a table of embeddings and its transpose, as PyTorch runs it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fstlm.errors import FstlmError, require_extra
from fstlm.jit import Array
from fstlm.text.vocabulary import BOS

Weights = dict[str, Array]
"""float32 arrays, named and shaped as `shapes` says."""

Tensor = Any

NEVER = -1e30
"""A logit whose exponential is 0, and whose gradient is still a number."""


def import_torch() -> Any:
    return require_extra("torch", "neural")


def shapes(words: int, size: int) -> dict[str, tuple[int, ...]]:
    """The last four are `torch.nn.LSTM`'s own."""
    return {
        "embeddings": (words, size),
        "bias": (words,),
        "weight_ih_l0": (4 * size, size),
        "weight_hh_l0": (4 * size, size),
        "bias_ih_l0": (4 * size,),
        "bias_hh_l0": (4 * size,),
    }


def pick_device(name: str | None) -> Any:
    """The device of this name. By default a CUDA GPU if there is one, and else the CPU."""
    torch = import_torch()
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise FstlmError(
            f"PyTorch cannot use the device {name!r} here; leave it out, or choose cpu"
        ) from error
    return device


def padded_places(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Runs of a stream side by side: their places, of shape (steps, runs), and which are real."""
    steps = np.arange(lengths.max())[:, None]
    return starts + np.minimum(steps, lengths - 1), steps < lengths


def batches_by_length(lengths: Array, tokens: int) -> Iterator[Array]:
    """Indices of runs of similar length, which hold about this many tokens once padded."""
    ranked, done = np.argsort(-lengths, kind="stable"), 0
    while done < len(ranked):
        yield (batch := ranked[done : done + max(tokens // lengths[ranked[done]], 1)])
        done += len(batch)


class Network:
    """The weights on a device. Only training changes them."""

    def __init__(self, weights: Weights, device: str | None = None) -> None:
        torch, size = import_torch(), weights["embeddings"].shape[1]
        self.device = pick_device(device)
        supported = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)
        self.has_bfloat16 = self.device.type == "cpu" and supported()
        # Made without values, so that the caller's random numbers are left alone.
        self.lstm = torch.nn.LSTM(size, size, device="meta").to_empty(device=self.device)
        own = {name: self.tensor(array) for name, array in weights.items()}
        self.embeddings, self.bias = (own.pop(n).requires_grad_() for n in ("embeddings", "bias"))
        self.lstm.load_state_dict(own)
        self.parameters = {
            "embeddings": self.embeddings,
            "bias": self.bias,
            **dict(self.lstm.named_parameters()),
        }

    def tensor(self, array: Array) -> Tensor:
        return import_torch().tensor(array, device=self.device)

    def weights(self) -> Weights:
        return {name: p.detach().cpu().numpy().copy() for name, p in self.parameters.items()}

    def quick_arithmetic(self) -> Any:
        """A context in which products are bfloat16, on a processor with instructions for that."""
        return import_torch().autocast("cpu", enabled=self.has_bfloat16)

    def read(self, words: Array, state: Any = None) -> tuple[Tensor, Any]:
        """The output after each of `words`, of shape (steps, runs), and the state at the end."""
        return self.lstm(self.embeddings[self.tensor(words)], state)

    def logits(self, outputs: Tensor) -> Tensor:
        """For outputs of shape (n, size), the unnormalised ln P of each word coming next."""
        logits = import_torch().nn.functional.linear(outputs, self.embeddings, self.bias)
        logits[:, BOS] = NEVER
        return logits
