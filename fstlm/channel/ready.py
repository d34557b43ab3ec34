"""Ready-made channels. Each is an edit model, so it copies any letter that it has no rule for."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

from fstlm.channel.edits import UNIFORM, EditModel, Floors
from fstlm.errors import FstlmError, check_choice
from fstlm.files import StrPath
from fstlm.text.tables import read_table

LAYOUTS = {
    "qwerty": ("qwertyuiop", "asdfghjkl;'", "zxcvbnm"),
    "azerty": ("azertyuiop", "qsdfghjklmù", "wxcvbn"),
    "qwertz": ("qwertzuiopü", "asdfghjklöä", "yxcvbnm"),
    "jcuken": ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
}

_NEXT_KEY, _EXTRA_KEY, _BOUNCE = 4.5, 5.5, 4.5

_LOOK_ALIKES = {
    4.0: "m rn, d cl, w vv, l i, e c, h b, n u",
    5.0: "m in, m ni, u ii, h li, n ri, k lc, t f, t l, a o, e o, c o, v y, g q, i j, s f",
    5.5: "l 1, o 0, s 5",
}
_OCR_FLOORS = Floors(9.0, 9.0, 8.0, math.inf, 2.0, 5.0, 5.0)

_SIDES = ("intended", "typed")
_COLUMNS, _USUAL_PROBABILITY = (*_SIDES, "probability"), "0.01"


def keyboard(layout: str | Sequence[str] = "qwerty") -> EditModel:
    """Slips of the finger: a neighbouring key instead or as well, a doubled letter, and the rest.

    Args:
        layout: `qwerty`, `azerty`, `qwertz`, `jcuken`, or the rows of keys from the top. Each
            starts half a key to the right of the one above, and a space is a gap.
    """
    if isinstance(layout, str):
        check_choice("keyboard layout", layout.lower(), LAYOUTS)
        layout = LAYOUTS[layout.lower()]
    places = {
        key: (column + row / 2, row)
        for row, keys in enumerate(layout)
        for column, key in enumerate(keys.lower())
        if key != " "
    }
    if not places:
        raise FstlmError("the keyboard layout has no keys; give its rows, such as ['abc', 'def']")
    rules = {(key, key + key): _BOUNCE for key in places}
    for a, b in permutations(places, 2):
        if math.dist(places[a], places[b]) < 1.3:
            rules |= {(a, b): _NEXT_KEY, (a, a + b): _EXTRA_KEY, (a, b + a): _EXTRA_KEY}
    return EditModel(rules, replace(UNIFORM, substitution=9.0, insertion=9.0))


def ocr() -> EditModel:
    """Shapes that character recognition confuses, such as `m` and `rn`, either way round."""
    rules = {
        (a, b): cost
        for cost, pairs in _LOOK_ALIKES.items()
        for pair in pairs.split(", ")
        for a, b in permutations(pair.split())
    }
    return EditModel(rules, _OCR_FLOORS)


def dropped_accents(cost: float = 0.1) -> EditModel:
    """Letters typed without their accents, in any alphabet, and nothing else."""
    return EditModel({("œ", "oe"): cost, ("æ", "ae"): cost, ("ß", "ss"): cost}, Floors(accent=cost))


def _cost(cell: str, place: str) -> float:
    try:
        probability = float(cell.replace(",", ".").removesuffix("%")) / (100 if "%" in cell else 1)
    except ValueError:
        probability = math.nan
    if not 0 < probability <= 1:
        raise FstlmError(f"{place}: {cell!r} is no probability; give one above 0, up to 1")
    return -math.log(probability)


def read_rules(path: StrPath, *, encoding: str = "utf-8") -> EditModel:
    """Rules from lines of `intended TAB typed TAB probability`.

    The probability is 0.01 if it is left out. A header may put the columns in another order. In a
    rule, `_` is a space, and a space at the start or end of both sides ties it to that end of a
    word. `<eps>` or an empty cell is no text.
    """
    shape = " TAB ".join(_COLUMNS)
    header, rows = read_table(path, shape, range(2, 4), headings=_COLUMNS, encoding=encoding)
    if header and not set(_SIDES) <= set(header):
        raise FstlmError(f"{path} has the columns {', '.join(header)}; it needs intended and typed")
    rules: dict[tuple[str, str], float] = {}
    for place, cells in rows:
        row = dict(zip(dict.fromkeys([*header, *_COLUMNS]), cells, strict=False))
        intended, typed = (row.get(c, "").replace("<eps>", "").replace("_", " ") for c in _SIDES)
        if intended[:1].isupper() and len(intended) > 3 and not row.get("typed"):
            raise FstlmError(
                f"{place}: {intended!r} is typed as nothing; remove the line if it is a title or "
                "a total, or else write <eps> for the nothing"
            )
        cost = _cost(row.get("probability") or _USUAL_PROBABILITY, place)
        rules[intended, typed] = min(rules.get((intended, typed), math.inf), cost)
    if not rules:
        raise FstlmError(f"{path} has no rules; give lines of {shape}")
    return EditModel(rules)
