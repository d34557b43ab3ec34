"""Training the context network: each word is predicted from three neighbours on each side.

A word's two vectors are projections of BERT's embedding of it, plus a little of its own, so that
a word that the prose seldom has still gets sensible ones.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

PRETRAINED = "google-bert/bert-base-uncased"
WORDS, REACH = 24_000, 3
_PRETRAINED_SIZE, _EMBEDDING, _HIDDEN, _TARGET = 128, 48, 192, 64
_BATCH, _EPOCHS, _LEARNING_RATE, _DROPOUT = 8192, 3, 8e-3, 0.03
_RIVALS = 256
_UNK, _BOS, _EOS = range(3)
_UNIT = 16

type Array = NDArray[Any]


def pretrained(words: Sequence[str]) -> Array:
    """For each word, the mean of its pieces' embeddings, on their principal axes, as int8."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open
    from tokenizers import Tokenizer

    pieces = Tokenizer.from_file(hf_hub_download(PRETRAINED, "tokenizer.json"))
    with safe_open(hf_hub_download(PRETRAINED, "model.safetensors"), "np") as tensors:
        table = tensors.get_tensor("bert.embeddings.word_embeddings.weight")
    encoded = pieces.encode_batch(list(words), add_special_tokens=False)
    vectors = np.stack([table[word.ids].mean(0) for word in encoded])
    vectors -= vectors.mean(0)
    vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -_PRETRAINED_SIZE:]
    return (_UNIT * vectors / vectors.std()).round().clip(-127, 127).astype(np.int8)


class _Vectors(nn.Module):
    def __init__(self, pretrained: torch.Tensor, size: int) -> None:
        super().__init__()
        self.pretrained = nn.Buffer(pretrained)
        self.project = nn.Linear(pretrained.shape[1], size)
        self.own = nn.Parameter(torch.zeros(len(pretrained), size))

    def forward(self) -> torch.Tensor:
        return self.project(self.pretrained) + self.own


def _quantized(table: torch.Tensor) -> tuple[Array, Array]:
    """As int8, and the scale of each column."""
    values = table.detach().cpu().numpy()
    scales = np.abs(values).max(0) / 127
    return (values / scales).round().astype(np.int8), scales


def train(stream: Array, vectors: Array) -> dict[str, Array]:
    """The tables and layers of a `Neighbours`.

    Args:
        stream: `<s> ... </s>` sentences, as rows of `vectors`.
    """
    torch.manual_seed(0)
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    text, given = (
        torch.tensor(a, device=device) for a in (stream.astype("i8"), vectors.astype("f4") / _UNIT)
    )
    places = torch.nonzero((text != _BOS) & (text != _EOS))[:, 0]
    unigrams = torch.log((torch.bincount(text[places], minlength=len(given)) + 0.5) / len(places))
    # The softmax is over a sample of rivals, weighted by how unlikely each was to be drawn.
    drawn = torch.softmax(0.75 * unigrams, 0)
    stands_for = unigrams - torch.log(_RIVALS * drawn)
    sides = torch.tensor([[-1], [1]], device=device) * torch.arange(1, REACH + 1, device=device)
    ends = torch.tensor([[_BOS], [_EOS]], device=device)
    embed, target = _Vectors(given, _EMBEDDING), _Vectors(given, _TARGET)
    hidden, output = nn.Linear(2 * REACH * _EMBEDDING, _HIDDEN), nn.Linear(_HIDDEN, _TARGET)
    parts = nn.ModuleList([embed, target, hidden, output]).to(device)
    optimizer = torch.optim.AdamW(parts.parameters(), _LEARNING_RATE, weight_decay=0.05, fused=True)
    steps = _EPOCHS * len(places) // _BATCH
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda n: min((n + 1) / 50, 1 - n / steps)
    )
    for step in range(steps):
        chosen = places[torch.randint(len(places), (_BATCH,), device=device)]
        around = text[(chosen[:, None, None] + sides).clamp(0, len(text) - 1)]
        around = torch.where(((around == _BOS) | (around == _EOS)).cumsum(2) > 0, ends, around)
        # In use, a neighbour may be misspelled too.
        around = around.masked_fill(torch.rand(around.shape, device=device) < _DROPOUT, _UNK)
        rivals, words = torch.multinomial(drawn, _RIVALS, replacement=True), text[chosen]
        embedded = embed().index_select(0, around.flatten()).view(_BATCH, -1)
        asked, targets = output(torch.relu(hidden(embedded))), target()
        logits = torch.addmm(stands_for[rivals], asked, targets[rivals].T)
        right = (asked * targets.index_select(0, words)).sum(1)
        totals = torch.logaddexp(logits.logsumexp(1), right + stands_for[words])
        cost = (totals - right - unigrams[words]).mean()
        optimizer.zero_grad()
        # Keeping the totals near 1 saves working them out in use.
        (cost + 0.1 * totals.square().mean()).backward()
        optimizer.step()
        schedule.step()
        if step % 200 == 0:
            print(f"step {step} of {steps}: {cost.item():.3f} nats a word", flush=True)
    (embeddings, inputs), (table, outputs) = _quantized(embed()), _quantized(target())
    first, second = (
        torch.cat([layer.weight.T, layer.bias[None]]).detach().cpu().numpy()
        for layer in (hidden, output)
    )
    first[:-1] *= np.tile(inputs, 2 * REACH)[:, None]
    return {"embeddings": embeddings, "targets": table, "first": first, "second": second * outputs}
