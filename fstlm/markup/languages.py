"""The programming languages that Pygments knows, by their names and their files' names."""

from fnmatch import fnmatchcase
from functools import cache

from pygments import lexers
from pygments.util import ClassNotFound


@cache
def language_named(alias: str) -> str | None:
    """Pygments's first name for a language, from any of its names or suffixes."""
    for _, aliases, _, _ in lexers.get_all_lexers(plugins=False):
        if alias in aliases:
            return aliases[0]
    return language_of(f"a.{alias}")


def language_of(file_name: str) -> str | None:
    """Pygments's first name for the language of such a file."""
    # Pygments compiles all of its patterns, which would slow the start on a plain text.
    suffix = "*." + file_name.rpartition(".")[2] if "." in file_name else None
    if not any(
        pattern == suffix or (pattern[0] == file_name[:1] and fnmatchcase(file_name, pattern))
        for _, _, patterns, _ in lexers.get_all_lexers(plugins=False)
        for pattern in patterns
    ):
        return None
    try:
        return next(iter(lexers.get_lexer_for_filename(file_name).aliases), None)
    except ClassNotFound:
        return None
