import nltk
import pytest

from grammars import agreement


def test_agreement_settles_a_correction_that_the_trigram_gets_wrong():
    pytest.importorskip("pynini")
    verbs = {
        name: [decoder.decode(typed)[0].text.split()[-1] for typed in agreement.TYPED]
        for name, decoder in agreement.decoders().items()
    }
    assert verbs["grammar"] == ["bark", "barks"]
    assert verbs["trigram"][0] == "barks"


def test_only_a_distant_verb_is_changed():
    far = "(NP-SBJ (NP (NNS dogs)) (PP (IN in) (NP (NNS barns))))"
    trees = [
        f"(S {subject} (VP (VBP have) (NP (NNS fleas))))" for subject in (far, "(NP-SBJ (PRP we))")
    ]
    assert [list(agreement.distant_verbs(nltk.Tree.fromstring(tree))) for tree in trees] == [
        [("dogs in barns have fleas", "dogs in barns has fleas")],
        [],
    ]
