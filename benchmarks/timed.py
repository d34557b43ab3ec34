"""The sides that time themselves once loaded: `python -m benchmarks.timed NAME ARGS`."""

import statistics
import string
import sys
import time
from collections.abc import Callable
from importlib import resources
from itertools import batched
from pathlib import Path
from typing import Any

Work = Callable[[], object]


def _lines(path: str) -> list[str]:
    return Path(path).read_text("utf-8").splitlines()


def correct(path: str, *, accurate: bool = False) -> Work:
    import fstlm

    corrector, lines = fstlm.Corrector.english(accurate=accurate), _lines(path)
    corrector.correct("Thsi loads the kernels, and is not remembered.")
    return lambda: corrector.correct_batch(lines)


def correct_accurately(path: str) -> Work:
    return correct(path, accurate=True)


def roberta_pass(path: str) -> Work:
    import torch
    from transformers import AutoModel, AutoTokenizer

    name = "FacebookAI/roberta-base"
    tokenizer, network = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)

    @torch.inference_mode()
    def work() -> None:
        for batch in batched(sorted(_lines(path), key=len), 32, strict=False):
            network(**tokenizer(list(batch), padding=True, truncation=True, return_tensors="pt"))

    return work


def suggest(path: str) -> Work:
    import fstlm

    corrector, words = fstlm.Corrector.english(), _lines(path)
    corrector.suggest("thsi")
    return lambda: corrector.suggest_batch(words)


def correct_long(path: str, threads: str) -> Work:
    import fstlm

    corrector, text = fstlm.Corrector.english(), Path(path).read_text("utf-8")
    corrector.correct("Thsi loads the kernels, and is not remembered.")
    return lambda: corrector.correct_batch([text], threads=int(threads))


def short_sentences(path: str) -> Work:
    """Prints the median and the 99th percentile, for the first ten words of each line."""
    import fstlm

    fstlm.correct("Thsi loads the kernels, and is not remembered.")
    times = []
    for line in _lines(path):
        sentence, start = " ".join(line.split()[:10]), time.perf_counter()
        fstlm.correct(sentence)
        times.append(1000 * (time.perf_counter() - start))
    percentiles = statistics.quantiles(times, n=100)
    print(f"median {percentiles[49]:.2f} ms, 99th {percentiles[98]:.2f} ms")
    return lambda: None


def load_symspell(*, bigrams: bool = False) -> Any:
    from symspellpy import SymSpell

    speller, data = SymSpell(), resources.files("symspellpy")
    speller.load_dictionary(str(data / "frequency_dictionary_en_82_765.txt"), 0, 1)
    if bigrams:
        speller.load_bigram_dictionary(
            str(data / "frequency_bigramdictionary_en_243_342.txt"), 0, 2
        )
    return speller


def symspell_lookup(path: str) -> Work:
    from symspellpy import Verbosity

    speller = load_symspell()
    words = [
        word.strip(string.punctuation).lower() for line in _lines(path) for word in line.split()
    ]
    return lambda: [speller.lookup(word, Verbosity.TOP, 2) for word in words if word]


def symspell_all(path: str) -> Work:
    from symspellpy import Verbosity

    speller, words = load_symspell(), [word.lower() for word in _lines(path)]
    return lambda: [speller.lookup(word, Verbosity.ALL, 2) for word in words]


def symspell_compound(path: str) -> Work:
    speller, lines = load_symspell(bigrams=True), _lines(path)
    return lambda: [speller.lookup_compound(line, 2) for line in lines]


def score_batch(model: str, path: str) -> Work:
    import fstlm

    lm, lines = fstlm.load(model), _lines(path)
    lm.score_batch(["warm up"])
    return lambda: lm.score_batch(lines)


def score(model: str, path: str) -> Work:
    import fstlm

    lm, lines = fstlm.load(model), _lines(path)
    lm.score("warm up")
    return lambda: [lm.score(line) for line in lines]


def kenlm_score(model: str, path: str) -> Work:
    import kenlm

    lm, lines = kenlm.Model(model), _lines(path)
    return lambda: [lm.score(line) for line in lines]


if __name__ == "__main__":
    work = globals()[sys.argv[1]](*sys.argv[2:])
    start, cpu = time.perf_counter(), time.process_time()
    work()
    print("\nseconds", time.perf_counter() - start, "cpu", time.process_time() - cpu)
