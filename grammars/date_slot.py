"""Slots: the model knows only `$DATE` and `$CITY`, and a grammar and a list say what they hold."""

import calendar

import pynini

import fstlm
from fstlm import channels

REQUESTS = ["fly to $CITY on $DATE", "leave $CITY before $DATE", "a room in $CITY until $DATE"]
CITIES = {"paris": 5, "new york": 4, "perth": 1}


def dates() -> pynini.Fst:
    """A day that its month has, then the month."""
    return pynini.union(
        *(
            channels.any_of(str(day) for day in range(1, calendar.monthrange(2000, month)[1] + 1))
            + channels.accept(" " + calendar.month_name[month].lower())
            for month in range(1, 13)
        )
    ).optimize()


def decoder() -> fstlm.Decoder:
    lm = fstlm.train(REQUESTS, smoothing="witten-bell")
    return fstlm.Decoder(lm, channels.ocr(), slots={"$CITY": CITIES, "$DATE": dates()})


def main() -> None:
    reader = decoder()
    for scanned in ("fly to nevv york on l2 rnarch", "leave pcrth before 3o june"):
        best = reader.decode(scanned)[0]
        print(f"{scanned} -> {best.text} ({' '.join(best.tokens)})")


if __name__ == "__main__":
    main()
