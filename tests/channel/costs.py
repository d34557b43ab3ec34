import math
import string

import pynini

from fstlm import channels


def cost(channel, intended, typed):
    """What a channel charges, by stock composition."""
    fst = channel.to_fst(string.ascii_lowercase + intended + typed)
    best = pynini.shortestpath(channels.accept(intended) @ fst @ channels.accept(typed))
    return round(float(best.paths().weight()), 3) if best.num_states() else math.inf
