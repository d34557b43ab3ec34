import string

import numpy as np
import pytest

LETTERS = ["<pad>", "<s>", "</s>", "<unk>", "|", *string.ascii_lowercase, "'"]


@pytest.fixture(scope="session")
def letters():
    """Labels as wav2vec2 has them, but in lower case."""
    return LETTERS


@pytest.fixture(scope="session")
def frames():
    """Log probabilities from frames that are each a label, or labels with their probabilities.

    Text stands for each of its letters and then a blank, which is the first label.
    """

    def build(said, labels=LETTERS):
        if isinstance(said, str):
            said = [label for letter in said.replace(" ", "|") for label in (letter, labels[0])]
        rows = np.full((len(said), len(labels)), -np.inf, np.float32)
        for row, frame in zip(rows, said, strict=True):
            for label, p in ({frame: 1} if isinstance(frame, str) else frame).items():
                row[labels.index(label)] = np.log(p)
        return rows

    return build
