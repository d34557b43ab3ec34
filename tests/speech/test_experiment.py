import re

from benchmarks.speech import data
from grammars import speech


def test_the_experiment_runs_on_a_tiny_corpus(letters, frames, monkeypatch, capsys):
    heard = {"we went home": frames([*"we|w", {"a": 0.6, "e": 0.4}, *"nt|home"])}
    monkeypatch.setattr(data, "labels", lambda: letters)
    monkeypatch.setattr(data, "utterances", lambda name: heard)
    monkeypatch.setattr(data, "corpus", lambda: ["we went out"] * 5)
    speech.main()
    assert re.findall(r"([\d.]+)%", capsys.readouterr().out) == ["66.7", *["100.0"] * 4]
