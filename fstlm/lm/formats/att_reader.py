"""Reading a transducer from AT&T text, with symbols or with numbers for labels."""

import re
from typing import NamedTuple

import numpy as np

from fstlm.errors import FstlmError
from fstlm.files import StrPath, describe, read_blocks
from fstlm.fst.binary import Stored
from fstlm.fst.machine import Machine
from fstlm.jit import Array, inline, kernel, scratch
from fstlm.lm.formats.arpa_entries import parse_number, skip_blanks
from fstlm.lm.formats.fst_writer import TEXT_EPSILONS
from fstlm.parallel import ordered_map
from fstlm.text.scanning import NEWLINE, padded, text_size, token_end
from fstlm.text.vocabulary import intern

_FIRST_LINE = re.compile(r"\s*\d+(?:[ \t]+\d+[ \t]+[^ \t\r\n]|[ \t]+[-+.\de]+[ \t]*[\r\n])")
_LINE = np.dtype([("source", "i4"), ("target", "i4"), ("cost", "f4")])
_FINAL = -1
_SPACE = ord(" ")


class _Block(NamedTuple):
    lines: Array
    """Of dtype _LINE. A final state's has _FINAL for a target."""
    labels: bytes
    """The input and the output of each arc, each followed by a space."""


def looks_like_att(head: str) -> bool:
    """Whether a file that starts like this is AT&T text, and no ARPA with an odd preamble."""
    return bool(_FIRST_LINE.match(head.removeprefix("\ufeff"))) and "\\1-grams:" not in head


@inline
def _is_state(number: float) -> bool:
    return 0 <= number < 2**31 - 1 and number == int(number)


@kernel
def _parse(text: Array, lines: Array, labels: Array) -> tuple[int, int, int]:
    """Returns the sizes of both outputs, and the offset of a bad line or else -1."""
    starts = scratch(6, np.int64)
    at = count = used = 0
    while at < text_size(text):
        at, fields = skip_blanks(text, at), 0
        while text[at] != NEWLINE and fields < 6:
            starts[fields] = at
            at, fields = skip_blanks(text, token_end(text, at)), fields + 1
        if fields:
            is_arc = fields > 2
            source = parse_number(text, starts[0])[0]
            target = parse_number(text, starts[1])[0] if is_arc else source
            cost = parse_number(text, starts[fields - 1])[0] if fields % 3 == 2 else 0.0
            if fields % 3 == 0 or not (_is_state(source) and _is_state(target) and cost > -1e30):
                return 0, 0, at
            line = lines[count]
            line.source, line.target, line.cost = source, target if is_arc else _FINAL, cost
            count += 1
            for field in range(2, min(fields, 4)):
                for i in range(starts[field], token_end(text, starts[field])):
                    labels[used] = text[i]
                    used += 1
                labels[used] = _SPACE
                used += 1
        at += 1
    return count, used, -1


def _read_block(name: str, first_line: int, text: str) -> _Block:
    data = text.encode()
    lines, labels = np.empty(data.count(b"\n"), _LINE), np.empty(len(data), np.uint8)
    count, used, bad = _parse(padded(data), lines, labels)
    if bad >= 0:
        index = data.count(b"\n", 0, bad)
        found = text.split("\n")[index][:80]
        raise FstlmError(
            f"{name}, line {first_line + index}: expected 'from to input output [cost]' or "
            f"'state [cost]', in {found!r}; mend the line, or print the FST without --acceptor"
        )
    return _Block(lines[:count], labels[:used].tobytes())


def read_att(path: StrPath, encoding: str = "utf-8") -> Stored:
    """Labels are numbers if every one is made of digits. If not, the result has their table."""
    name = describe(path)
    blocks = list(
        ordered_map(lambda b: _read_block(name, b.line, b.text()), read_blocks(path, encoding))
    )
    lines = np.concatenate([block.lines for block in blocks])
    states = int(max(lines["source"].max(), lines["target"].max())) + 1
    if states > 2 * len(lines):
        raise FstlmError(
            f"{name} has {len(lines):,} lines and a state numbered {states - 1:,}; if it was cut "
            "short, copy or export it again"
        )
    places, spelled = intern(b"".join(block.labels for block in blocks))
    symbols, table = spelled.decode().split("\n")[:-1], None
    if all(re.fullmatch("[0-9]{1,10}", symbol) and int(symbol) < 2**31 for symbol in symbols):
        numbers = [int(symbol) for symbol in symbols]
    else:
        numbers = [0 if symbol in TEXT_EPSILONS else i for i, symbol in enumerate(symbols, 1)]
        table = dict(zip(numbers, symbols, strict=True))
    labels = np.array(numbers, np.int32)[places]
    is_arc = lines["target"] != _FINAL
    arcs, ends, final = lines[is_arc], lines[~is_arc], np.full(states, np.inf)
    final[ends["source"]] = ends["cost"]
    columns = arcs["source"], labels[::2], labels[1::2], arcs["cost"], arcs["target"]
    return Stored(Machine.from_arcs(int(lines["source"][0]), final, *columns), table, table)
