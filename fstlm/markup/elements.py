"""The elements of HTML and of the common XML vocabularies, by what they mean for prose."""


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


INLINE = _names(
    """a abbr acronym b bdi bdo big cite del dfn em font i ins mark nobr q s small span strike
    strong time u wbr emphasis link ulink quote phrase glossterm firstterm tspan"""
)
"""A sentence, or even a word, runs on through these."""

SPACING = _names("br sub sup img input")
"""A sentence runs on through these, but a word does not."""

BLOCKS = _names(
    """address article aside blockquote body button caption center dd details dialog div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html label legend li
    main meta nav ol option p section select summary table tbody td tfoot th thead title tr ul"""
)

CODE_BLOCKS = _names(
    """pre script style textarea listing xmp plaintext svg iframe noembed noframes programlisting
    screen synopsis literallayout codeblock sourcecode artwork"""
)

CODE = CODE_BLOCKS | _names(
    """code kbd samp tt var math mml:math literal command filename function varname classname
    parameter envar userinput computeroutput constant type uri codeph filepath cmdname"""
)
"""Nothing inside these is prose."""
