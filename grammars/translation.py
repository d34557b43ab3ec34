"""French to English: what phrases, G and reordering add to translating a word at a time."""

import copy
from functools import cache

import sacrebleu

import fstlm
from grammars import corpora


def bleu(outputs: list[str], references: list[str]) -> float:
    """The text is tokenised already."""
    return sacrebleu.corpus_bleu(outputs, [references], tokenize="none", force=True).score


def main() -> None:
    train, test = corpora.parliament()
    french, english = map(list, zip(*test, strict=True))
    translator = fstlm.train_translation(train)
    in_order = copy.copy(translator)
    in_order.weights = translator.weights._replace(swaps=1e6)

    @cache
    def likeliest(word: str) -> str:
        return next((phrase.target for phrase in translator.look_up(word)), word)

    outputs = {"word for word": [" ".join(map(likeliest, line.split())) for line in french]}
    for name, model in {"phrases in order": in_order, "with swaps": translator}.items():
        outputs[name] = [best.text for [best] in model.transduce_batch(french)]
    print(f"{len(test):,} sentences; the first is: {english[0]}")
    for name, lines in outputs.items():
        print(f"{bleu(lines, english):5.1f} BLEU  {name}: {lines[0]}")


if __name__ == "__main__":
    main()
