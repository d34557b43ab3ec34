import re

import pytest

from grammars import pronunciation


def test_pronunciation_counts_any_listed_pronunciation(monkeypatch, capsys):
    train = {"cat": ["K AE T"], "bat": ["B AE T"], "tab": ["T AE B"], "at": ["AE T"]}
    test = {"cab": ["K AA B", "K AE B"], "tact": ["T AE K T"], "act": ["EY"], "tat": ["T AE T"]}
    monkeypatch.setattr(pronunciation, "dictionary", lambda: (train, test))
    pronunciation.main()
    assert re.findall(r"([\d.]+)%", capsys.readouterr().out) == ["25.0", "25.0"]


def test_ocr_mends_what_the_scanner_misreads(monkeypatch, capsys):
    ocr = pytest.importorskip("grammars.ocr", reason="it needs Pillow")
    lines = ["we went home to town", "the modern mill is warm", "my aunt came home at ten"]
    monkeypatch.setattr(ocr, "wikipedia", lambda: (lines, lines * 3))
    monkeypatch.setattr(
        ocr.scans, "scanned", lambda some, **_: [s.replace("m", "rn") for s in some]
    )
    ocr.main()
    assert re.findall(r"([\d.]+)%", capsys.readouterr().out)[:3] == ["56.2", "100.0", "100.0"]
