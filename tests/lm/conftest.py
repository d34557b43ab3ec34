import math

import pytest

import fstlm


@pytest.fixture
def arpa(tmp_path):
    """A model imported from {n-gram: probability, or (probability, back-off)}."""

    def load(entries):
        order = max(len(ngram.split()) for ngram in entries)
        sections = [[] for _ in range(order)]
        for ngram, values in entries.items():
            logp, *rest = map(math.log10, values if isinstance(values, tuple) else [values])
            sections[len(ngram.split()) - 1].append("\t".join(map(str, [logp, ngram, *rest])))
        lines = ["\\data\\", *(f"ngram {k}={len(s)}" for k, s in enumerate(sections, 1))]
        for k, section in enumerate(sections, 1):
            lines += ["", f"\\{k}-grams:", *section]
        (tmp_path / "given.arpa").write_text("\n".join([*lines, "", "\\end\\", ""]))
        return fstlm.load(tmp_path / "given.arpa")

    return load
