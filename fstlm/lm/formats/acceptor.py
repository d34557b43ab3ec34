"""A back-off model as an acceptor in OpenGrm's layout.

There is a state for each history: 0 is the empty one, and the start is `<s>`. P(`</s>` | h) is
h's final weight. Every state but 0 has one back-off arc, with label 0, and arcs are in label order.
"""

from itertools import accumulate

import numpy as np

from fstlm.fst.machine import Machine
from fstlm.jit import Array
from fstlm.lm.stepping import LN10
from fstlm.lm.table import Columns
from fstlm.text.vocabulary import BOS, EOS, SPECIALS, Vocabulary


def symbols_of(vocabulary: Vocabulary) -> list[str]:
    """Label i's symbol. `<s>` and `</s>` have none."""
    return ["<epsilon>", SPECIALS[0], *vocabulary.words[len(SPECIALS) :]]


def labels_of(words: Array) -> Array:
    """The label of each word number other than `<s>` and `</s>`."""
    return np.maximum(words - 1, 1)


def acceptor(columns: Columns) -> Machine:
    ngrams, top = columns.ngrams, columns.ngrams.order
    # An n-gram is a state if it is continued or has a back-off, or is the suffix of a state.
    is_state = [np.ones(1, bool)]
    is_state += [(np.diff(ngrams.first[k]) > 0) | (columns.backoff[k] != 0) for k in range(1, top)]
    for k in range(top - 1, 1, -1):
        is_state[k - 1][ngrams.suffixes(k)[is_state[k]]] = True
    if top > 1:
        is_state[1][BOS] = True
    offsets = [0, *accumulate(int(mask.sum()) for mask in is_state)]

    # The state that an n-gram leads to: its own, or else its suffix's.
    leads_to = [np.zeros(1, np.int32)]
    for k in range(1, top + 1):
        leads_to.append(leads_to[-1][ngrams.suffixes(k)])
        if k < top:
            leads_to[k][is_state[k]] = np.arange(offsets[k], offsets[k + 1])

    final = np.full(offsets[-1], np.inf, np.float32)
    sources, labels, costs, targets = [], [], [], []
    for k in range(top):
        if k:
            sources.append(leads_to[k][is_state[k]])
            labels.append(np.zeros(len(sources[-1]), np.int32))
            costs.append(-LN10 * columns.backoff[k][is_state[k]])
            targets.append(leads_to[k - 1][ngrams.suffixes(k)[is_state[k]]])
        words, cost = ngrams.words[k + 1], -LN10 * columns.logp[k + 1]
        source = leads_to[k][ngrams.contexts(k + 1)]
        final[source[words == EOS]] = cost[words == EOS]
        is_arc = (words != BOS) & (words != EOS)
        sources.append(source[is_arc])
        labels.append(labels_of(words[is_arc]))
        costs.append(cost[is_arc])
        targets.append(leads_to[k + 1][is_arc])
    source, label, cost, target = (np.concatenate(a) for a in (sources, labels, costs, targets))
    start = int(leads_to[1][BOS])
    return Machine.from_arcs(start, final, source, label, label, cost, target)
