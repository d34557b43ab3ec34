import pytest

import fstlm


@pytest.fixture
def corrector():
    return fstlm.build(["the bat flew", "the bit flew", "a hen sat"] * 5 + ["the bat flew"] * 2)


def test_a_scorer_settles_only_the_unsure_sentences(corrector):
    asked = []

    def likes_bits(sentences):
        asked.extend(sentences)
        return [-1.0 if "bit" in sentence else -5.0 for sentence in sentences]

    text = "A hen sta. The  bxt flew!"
    assert corrector.correct(text) == "A hen sat. The  bat flew!"
    corrector.second_pass = fstlm.SecondPass(likes_bits)
    assert corrector.correct(text) == "A hen sat. The  bit flew!"
    assert {"The bat flew!", "The bit flew!"} <= set(asked) and not any("hen" in s for s in asked)
    assert corrector.check(text)[1].replacement == "bit"


def test_a_model_with_more_context_settles_a_tie(corrector):
    corrector.second_pass = fstlm.SecondPass(fstlm.train(["the bit flew", "a bat sat"] * 5))
    assert corrector.correct_batch(["the bxt flew", ""]) == ["the bit flew", ""]


def test_a_neural_model_will_do(corrector):
    pytest.importorskip("torch")
    text = ["the bit flew", "a bat sat"] * 300
    corrector.second_pass = fstlm.SecondPass(
        fstlm.train_neural(text, size=16, epochs=12, held_out=text[:4])
    )
    assert corrector.correct("the bxt flew") == "the bit flew"


def test_a_scorer_that_loses_sentences_is_refused(corrector):
    corrector.second_pass = fstlm.SecondPass(lambda sentences: [0.0])
    with pytest.raises(fstlm.FstlmError, match="gave 1 scores"):
        corrector.correct("the bxt flew")


def test_every_way_of_asking_hears_the_second_pass(corrector):
    corrector.second_pass = fstlm.SecondPass(lambda texts: [-9.0 * ("bit" not in t) for t in texts])
    assert corrector.nbest("the bxt flew")[0].text == "the bit flew"
    assert corrector.check("the bxt flew")[0].confidence > 0.99
    assert corrector.adapt(["a hen sat", "a hen sat"]).correct("the bxt flew") == "the bit flew"


def test_a_threshold_holds_in_the_n_best(corrector):
    assert [r.text for r in corrector.nbest("the bxt flew", threshold=0.99)] == ["the bxt flew"]
