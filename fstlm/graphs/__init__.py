"""Static decoding graphs for Kaldi and k2: the CTC topology T, the lexicon L, and G."""
