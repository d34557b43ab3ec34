"""Reading bracketed trees, as in the Penn Treebank."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from fstlm.errors import FstlmError
from fstlm.files import StrPath, describe, read_lines
from fstlm.text.vocabulary import BOS, SPECIALS

type Trees = StrPath | Iterable[os.PathLike[str] | str | Any]
"""A file's path, or an iterable of `Path` objects, bracketed strings and `nltk.Tree` objects."""

_WRAPPERS = ("", "ROOT", "TOP")
_TRACE = "-NONE-"
_DEEPEST = 200


class Node(NamedTuple):
    """A phrase, or a tag whose only child is a word. A bare word gets a tag with no label."""

    label: str
    children: tuple[Node, ...] | str

    def leaves(self) -> list[Node]:
        """The tagged words, in order."""
        if isinstance(self.children, str):
            return [self]
        return [leaf for child in self.children for leaf in child.leaves()]

    def words(self) -> list[str]:
        return [str(leaf.children) for leaf in self.leaves()]


def _plain(label: str) -> str:
    """Without function tags and indices: `NP` for `NP-SBJ-1` and `NP=2`, but `-LRB-` as it is."""
    return label.partition("-")[0].partition("=")[0] or label


def _cleaned(tree: Any, depth: int = 0) -> Node | None:
    """Without traces, and the phrases that hold nothing else."""
    if isinstance(tree, str):
        if tree in SPECIALS[BOS:]:
            raise ValueError(f"{tree} marks a sentence, and cannot be a word")
        return Node("", unicodedata.normalize("NFC", tree))
    if depth > _DEEPEST:
        raise ValueError(f"it is over {_DEEPEST} levels deep")
    label = tree.label()
    children = tuple(filter(None, [_cleaned(child, depth + 1) for child in tree]))
    if label == _TRACE or not children:
        return None
    if len(tree) == 1 and isinstance(tree[0], str):
        return Node(label or "X", children[0].children)
    if label in _WRAPPERS and len(children) == 1:
        return children[0]
    return Node(_plain(label) or "X", children)


def _bracketed(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Runs of lines whose brackets balance, each with its first number. The last may be open."""
    run, depth, first = list[str](), 0, 0
    for number, line in lines:
        if run or (line.strip() and not line.lstrip().startswith(("#", "*x*"))):
            first = first if run else number
            run.append(line)
            if (depth := depth + line.count("(") - line.count(")")) <= 0:
                yield first, "\n".join(run)
                run, depth = [], 0
    if run:
        yield first, "\n".join(run)


def _read(source: Any, place: str) -> list[Node]:
    from nltk.tree import Tree

    try:
        if isinstance(source, str) and source.count("(") != source.count(")"):
            raise ValueError("its brackets do not balance")
        trees = Tree.fromstring(f"(_ {source} )") if isinstance(source, str) else [source]
        if strays := [tree for tree in trees if not isinstance(tree, Tree)]:
            raise ValueError(f"{strays[0]!r:.40} is outside any brackets")
        return list(filter(None, map(_cleaned, trees)))
    except ValueError as error:
        problem = str(error).partition("\n")[0]
        raise FstlmError(
            f"{place}: this is not a tree, as {problem}; write trees like "
            "(S (NP (NNS dogs)) (VP (VBP bark)))"
        ) from error


def read_trees(trees: Trees, encoding: str = "utf-8") -> Iterator[Node]:
    """Trees without traces, function tags or an outer `ROOT`. One may span lines, or share one."""
    if isinstance(trees, str | os.PathLike):
        for number, text in _bracketed(read_lines(trees, encoding)):
            yield from _read(text, f"{describe(trees)}, line {number}")
        return
    for number, item in enumerate(trees, 1):
        is_file = isinstance(item, os.PathLike)
        yield from read_trees(item, encoding) if is_file else _read(item, f"item {number}")
