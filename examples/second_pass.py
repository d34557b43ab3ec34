"""Let a Hugging Face causal model settle the sentences that the corrector is unsure of.

pip install torch transformers
python examples/second_pass.py < draft.txt
"""

import math
import sys
from collections.abc import Callable

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import fstlm


def causal_scorer(name: str = "distilbert/distilgpt2") -> Callable[[list[str]], list[float]]:
    tokenizer, model = (
        AutoTokenizer.from_pretrained(name),
        AutoModelForCausalLM.from_pretrained(name),
    )

    @torch.inference_mode()
    def log10(sentence: str) -> float:
        tokens = tokenizer(
            tokenizer.bos_token + sentence, return_tensors="pt", truncation=True
        ).input_ids
        return -float(model(tokens, labels=tokens).loss) * (tokens.shape[1] - 1) / math.log(10)

    return lambda sentences: [log10(sentence) for sentence in sentences]


if __name__ == "__main__":
    corrector = fstlm.Corrector.english()
    corrector.second_pass = fstlm.SecondPass(causal_scorer())
    sys.stdout.write(corrector.correct(sys.stdin.read()))
