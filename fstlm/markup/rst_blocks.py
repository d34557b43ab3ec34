"""The blocks of text in reStructuredText, as docutils's own state machine finds them.

No directive is run and no file is opened: the body of a directive is either parsed or skipped.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, ClassVar, NamedTuple

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states
from docutils.statemachine import StringList

PROSE_DIRECTIVE = re.compile(
    r"admonition|attention|caution|danger|error|hint|important|note|seealso|tip|todo|warning"
    r"|versionadded|versionchanged|versionremoved|deprecated|topic|sidebar|rubric|centered"
    r"|epigraph|highlights|pull-quote|compound|(?:list-)?table"
)
"""Those whose arguments and content are prose."""

_PROSE_CONTENT = re.compile(
    r"figure|only|ifconfig|container|hlist|glossary|describe|object|envvar|(?:cmd)?option|confval"
    r"|tabs?|tab-set|tab-item|group-tab|dropdown|card|grid(?:-item(?:-card)?)?"
    r"|(?:\w+:)?(?:auto)?(?:module|function|class|(?:class|static)?method|attribute|property|data"
    r"|exception|decorator|member|macro|type|var|struct|enum)"
)
_DIRECTIVE = re.compile(r"\.\. +(\w[\w.:+-]*?) ?::(?: +|$)")
_OPTION = re.compile(r" *:[^:`]+:(?: |$)")
_DATA_FIELD = re.compile(
    r":(?:r?type|vartype|meta|authors?|contact|address|copyright|keywords|tags|slug|category"
    r"|version|revision|template)\b",
    re.IGNORECASE,
)


class Block(NamedTuple):
    """A paragraph, a title, a term or a line of verse, without its margins."""

    line: int
    """The index of its first line."""
    text: str
    roles: frozenset[str]
    """What it is or lies in: `title`, `term`, `table` and the names of directives."""


class Found:
    """Takes the place of docutils's inline parser, which is handed each block of text.

    Attributes:
        comments: The index of each comment's first line.
    """

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.comments: list[int] = []
        self._roles = frozenset[str]()

    def init_customizations(self, settings: Any) -> None:
        pass

    def parse(self, text: str, lineno: int, memo: Any, parent: Any) -> tuple[list[Any], list[Any]]:

        self.blocks.append(Block(lineno - 1, text, self._roles))
        return [nodes.Text(text)], []

    @contextmanager
    def inside(self, role: str) -> Iterator[None]:
        outer, self._roles = self._roles, self._roles | {role}
        try:
            yield
        finally:
            self._roles = outer


_Base: Any = object


class _Finding(_Base):  # type: ignore[misc]
    """Mixed into each of docutils's states."""

    nested_sm_cache: ClassVar[list[Any]] = []

    def __init__(self, state_machine: Any, debug: bool = False) -> None:
        super().__init__(state_machine, debug)
        self.nested_sm_kwargs = {"state_classes": _BODY_STATES, "initial_state": "Body"}

    def nested_list_parse(self, *arguments: Any, **options: Any) -> Any:
        first = options["initial_state"]
        needed = {first, options.get("blank_finish_state", first)}
        options["state_machine_kwargs"] = {"state_classes": [_STATES[name] for name in needed]}
        return super().nested_list_parse(*arguments, **options)

    def new_subsection(self, *arguments: Any) -> None:
        with self.inliner.inside("title"):
            super().new_subsection(*arguments)

    def term(self, *arguments: Any) -> Any:
        with self.inliner.inside("term"):
            return super().term(*arguments)

    def build_table_row(self, *arguments: Any) -> Any:
        with self.inliner.inside("table"):
            return super().build_table_row(*arguments)

    def field(self, match: re.Match[str]) -> Any:
        """Its name is never prose, and nor is a value of one word."""
        block, _, offset, blank_finish = self.state_machine.get_first_known_indented(match.end())
        if not _DATA_FIELD.match(match.string) and len(" ".join(block).split()) > 1:
            self.nested_parse(block, offset, nodes.field_body())
        return nodes.field(), blank_finish

    def explicit_construct(self, match: re.Match[str]) -> Any:
        if match.string[match.end() :].startswith("["):
            return super().explicit_construct(match)  # A footnote or a citation.
        directive = _DIRECTIVE.match(match.string)
        if not directive:
            self.inliner.comments.append(self.state_machine.abs_line_offset())
            return self.comment(match)
        block, _, offset, blank_finish = self.state_machine.get_first_known_indented(
            directive.end(), strip_top=False
        )
        name, lines = directive[1].lower(), block.data
        head = next((i for i in range(1, len(lines)) if not lines[i]), len(lines))
        options = next((i for i in range(head) if _OPTION.match(lines[i])), head)
        with self.inliner.inside(name.removesuffix("table")):
            if takes_prose := PROSE_DIRECTIVE.fullmatch(name):
                # An admonition's text may start on its first line, and run on past a blank one.
                self.nested_parse(
                    block[:options] if options < head else block, offset, nodes.note()
                )
            if options < head if takes_prose else _PROSE_CONTENT.fullmatch(name):
                self.nested_parse(block[head:], offset + head, nodes.note())
        return [], blank_finish

    def comment(self, match: re.Match[str]) -> Any:
        if match.string[match.end() :].strip() or not self.state_machine.is_next_line_blank():
            return [], self.state_machine.get_first_known_indented(match.end())[3]
        return [], True


_STATES = {
    state.__name__: type(state.__name__, (_Finding, state), {}) for state in states.state_classes
}

# A machine gets only the states that it can reach. Starting all would take much of the time.
_BODY_STATES = [_STATES[name] for name in ("Body", "Text", "Line")]


@cache
def _settings() -> Any:
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = 5  # Faults in the markup are not ours to report.
    return settings


def new_document() -> Any:
    """One that keeps no record of lines or titles, as its tree is thrown away."""
    document: Any = utils.new_document("", _settings())
    document.note_source = document.note_implicit_target = lambda *details: None
    return document


def find(lines: list[str]) -> Found:
    """The blocks and comments of a document's lines."""
    found: Any = Found()
    machine = states.RSTStateMachine(_BODY_STATES, "Body")
    machine.run(
        StringList([line.expandtabs().rstrip() for line in lines], ""),
        new_document(),
        inliner=found,
    )
    return found
