"""What is timed, beside what."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.corpora import Corpora
from benchmarks.harness import Job

_TIMED = "python -m benchmarks.timed"
_OPENGRM_METHODS = {
    "mle": "unsmoothed",
    "katz": "katz",
    "witten-bell": "witten_bell",
    "absolute": "absolute",
    "kneser-ney": "kneser_ney --bins=3",
    "kneser-ney-backoff": "kneser_ney --backoff",
    # OpenGrm lacks these, so they face its simplest smoothing.
    **dict.fromkeys(("add-alpha", "good-turing", "interpolation", "stupid-backoff"), "witten_bell"),
}


def _lmplz(millions: int, order: int, output: str, memory: str = "") -> str:
    """It is fastest with little more memory than it needs; its default is up to twice as slow."""
    memory = memory or f"{max(millions // 10, 1)}G"
    return f"lmplz -o {order} -S {memory} -T . --discount_fallback < {millions}M.txt > {output}"


def correcting(data: Corpora) -> Iterator[Job]:
    ours = f"{_TIMED} correct typos.txt"
    peer = f"{_TIMED} symspell_compound typos.txt"
    yield Job("correct, one thread", ours, "symspellpy `lookup_compound`", peer, 15, data.typos)
    long = f"{_TIMED} correct_long long.txt"
    yield Job(
        "correct 1M words, two threads",
        f"{long} 2",
        "one thread",
        f"{long} 1",
        1.7,
        data.long_typos,
    )
    yield Job(
        "`correct` one line, whole process",
        "echo It took a lot of effert. | fstlm correct",
        "loading symspellpy",
        "python -c 'from benchmarks.timed import load_symspell; load_symspell()'",
        2,
    )


def _models(data: Corpora, millions: int) -> None:
    data.text(millions)
    name = f"{millions}M"
    data.made(f"{name}.arpa", _lmplz(millions, 3, "draft") + f"; mv draft {name}.arpa")
    data.made(f"{name}.probing", f"build_binary {name}.arpa {name}.probing")
    data.made(f"{name}.fstlm", f"fstlm convert {name}.arpa {name}.fstlm")


def training(data: Corpora) -> Iterator[Job]:
    for millions, order in ((5, 3), (5, 5), (30, 3), (30, 5)):
        yield Job(
            f"text to ARPA, {millions}M words, order {order}",
            f"fstlm train {millions}M.txt --order {order} -o ours.arpa",
            "`lmplz`",
            _lmplz(millions, order, "peer.arpa"),
            2,
            partial(data.text, millions),
        )
    yield Job(
        "text to model, 30M words",
        "fstlm train 30M.txt -o ours.fstlm",
        "`lmplz`, `build_binary`",
        _lmplz(30, 3, "peer.arpa") + "; build_binary peer.arpa peer.probing",
        3,
        partial(data.text, 30),
    )


def converting(data: Corpora) -> Iterator[Job]:
    ours, peer = "fstlm convert 30M.arpa ours.fstlm", "build_binary 30M.arpa peer.probing"
    yield Job(
        "ARPA to model, 30M words", ours, "`build_binary`", peer, 2, partial(_models, data, 30)
    )
    call = "arpa2fst('10M.arpa', 'peer.fst', disambig_symbol='#0')"
    kaldi = f'python -c "import kaldilm; kaldilm.{call}"'
    for name, form, command in (
        ("kaldilm", "kaldi --symbols words.txt", kaldi),
        ("`ngramread`", "openfst", "ngramread --ARPA 10M.arpa peer.fst"),
    ):
        ours = f"rm -f words.txt; fstlm convert 10M.arpa ours.fst --format {form}"
        yield Job("ARPA to G.fst, 10M words", ours, name, command, 3, partial(_models, data, 10))


def scoring(data: Corpora) -> Iterator[Job]:
    def needs(millions: int) -> int:
        _models(data, 30)
        data.unseen(millions)
        return data.words_in(f"unseen{millions}M.txt")

    peer = f"{_TIMED} kenlm_score 30M.probing unseen5M.txt"
    for call, target in (("score_batch", 2), ("score", 0.7)):
        ours = f"{_TIMED} {call} 30M.fstlm unseen5M.txt"
        yield Job(f"`{call}`", ours, "KenLM's `score`", peer, target, partial(needs, 5))
    ours, peer = (
        "fstlm perplexity 30M.fstlm unseen30M.txt",
        "query -v summary 30M.probing < unseen30M.txt",
    )
    yield Job(
        "`perplexity` of 30M words, whole process", ours, "`query`", peer, 1.5, partial(needs, 30)
    )


def language_models(data: Corpora) -> Iterator[Job]:
    """Reading and scoring in CPU time on one core, and training's peak memory."""

    def five_grams() -> None:
        data.text(5)
        data.made("5M.5.arpa", _lmplz(5, 5, "draft") + "; mv draft 5M.5.arpa")

    def unseen() -> int:
        _models(data, 30)
        data.unseen(5)
        return data.words_in("unseen5M.txt")

    ours, peer = "fstlm convert 5M.5.arpa ours.fstlm", "build_binary 5M.5.arpa peer.probing"
    name = "ARPA to model, 5M words, order 5, one core"
    yield Job(name, ours, "`build_binary`", peer, 3, five_grams, one_core=True)
    peer = f"{_TIMED} kenlm_score 30M.probing unseen5M.txt"
    for call, target in (("score", 1.2), ("score_batch", 3.5)):
        ours, name = f"{_TIMED} {call} 30M.fstlm unseen5M.txt", f"`{call}`, one core"
        yield Job(name, ours, "KenLM's `score`", peer, target, unseen, one_core=True)
    ours, peer = "fstlm train 30M.txt --order 5 -o ours.arpa", _lmplz(30, 5, "peer.arpa")
    name = "peak memory, 30M words, order 5"
    yield Job(name, ours, "`lmplz`", peer, 2, partial(data.text, 30), rounds=1)


def estimating(data: Corpora) -> Iterator[Job]:
    """From counts, or models, in each toolkit's own binary form, to the same."""

    def needs() -> None:
        data.text(10)
        data.made("half.txt", "awk 'NR % 2' 10M.txt | tail -n 150000 > half.txt")
        data.made("10M.syms", "ngramsymbols 10M.txt 10M.syms")
        for name in ("10M", "half"):
            compiled = f"farcompilestrings --symbols=10M.syms --keep_symbols {name}.txt"
            data.made(f"{name}.cnts", f"{compiled} | ngramcount - {name}.cnts")
            data.made(f"{name}.mod", f"ngrammake --method=kneser_ney {name}.cnts {name}.mod")
            data.made(f"{name}.counts.fstlm", f"fstlm count {name}.txt -o {name}.counts.fstlm")
            data.made(f"{name}.kn.fstlm", f"fstlm train {name}.txt -o {name}.kn.fstlm")

    for method, theirs in _OPENGRM_METHODS.items():
        ours = f"fstlm train --from-counts 10M.counts.fstlm --smoothing {method} -o ours.fstlm"
        peer = f"ngrammake --method={theirs} 10M.cnts peer.mod"
        yield Job(f"{method}, 10M words", ours, f"`ngrammake` {theirs.split()[0]}", peer, 2, needs)
    ours = "fstlm mix 10M.kn.fstlm half.kn.fstlm --weights 1,1 -o ours.fstlm"
    options = "--method=model_merge --normalize --alpha=0.5 --beta=0.5"
    peer = f"ngrammerge {options} 10M.mod half.mod > peer.mod"
    yield Job("`mix`", ours, "`ngrammerge`", peer, 2, needs)
    ours = "fstlm prune 10M.kn.fstlm --max-ngrams 1000000 -o ours.fstlm"
    peer = (
        "ngramshrink --method=relative_entropy --target_number_of_ngrams=1000000 10M.mod peer.mod"
    )
    yield Job("`prune` to 1M n-grams", ours, "`ngramshrink`", peer, 2, needs)


def clustering(data: Corpora) -> Iterator[Job]:
    program = "import treebank; print(treebank.penn['train'].replace('<unk>', 'UNK').rstrip())"
    yield Job(
        "200 classes of the Penn Treebank",
        "fstlm train ptb.txt --classes 200 -o ours.fstlm",
        "`lmplz`, order 3",
        "lmplz -o 3 -S 200M -T . --discount_fallback < ptb.txt > peer.arpa",
        0.1,
        lambda: data.made("ptb.txt", f'python -c "{program}" > ptb.txt'),
    )


def scale(data: Corpora) -> Iterator[Job]:
    # The limit is on anonymous memory. Peak MB also counts mapped files, which the system can drop.
    ours = f"ulimit -d {2 << 20}; TMPDIR=. fstlm train 300M.txt --memory 2G -o ours.arpa"
    peer = _lmplz(300, 3, "peer.arpa", "2G")
    name = "text to ARPA, 300M words, in 2 GB"
    yield Job(name, ours, "`lmplz -S 2G`", peer, 1, partial(data.text, 300), rounds=1)


GROUPS: dict[str, Callable[[Corpora], Iterator[Job]]] = {
    group.__name__: group
    for group in (
        correcting,
        training,
        converting,
        scoring,
        language_models,
        estimating,
        clustering,
        scale,
    )
}
