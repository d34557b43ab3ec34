"""The accurate mode: a pretrained masked language model as a rescorer."""
