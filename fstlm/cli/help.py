"""Help pages that name each option's value for its reader: FILE and N, not Python's types."""

from functools import partial
from typing import Any

from typer.core import TyperGroup

_VALUES = {"int": "N", "float": "X", "path": "FILE", "file": "FILE"}


def _usage(command: Any, context: Any) -> list[str]:
    arguments = (p for p in command.params if p.param_type_name == "argument")
    return ["[OPTIONS]", *(p.metavar or p.name.upper() for p in arguments)]


def _label(parameter: Any, context: Any) -> str:
    if parameter.param_type_name == "argument":
        return (parameter.metavar or parameter.name.upper()).strip("[].")
    names = ", ".join([*sorted(parameter.opts, key=len), *parameter.secondary_opts])
    if parameter.is_flag or parameter.count:
        return names
    kind = parameter.display_type(context).lower()
    value = next((_VALUES[name] for name in _VALUES if name in kind), "TEXT")
    return f"{names} {parameter.metavar or value}"


def _description(parameter: Any) -> str:
    text, default = parameter.help or "", parameter.default
    if parameter.param_type_name == "argument":
        return text
    if parameter.required:
        return f"{text}  [required]"
    shown = default not in (None, "") and not isinstance(default, bool) and parameter.show_default
    return f"{text}  [default: {default}]" if shown else text


def _format_options(command: Any, context: Any, formatter: Any) -> None:
    for kind in ("argument", "option"):
        listed = [p for p in command.get_params(context) if p.param_type_name == kind]
        if rows := [(_label(p, context), _description(p)) for p in listed if not p.hidden]:
            with formatter.section(f"{kind.title()}s"):
                formatter.write_dl(rows)


class Commands(TyperGroup):
    """Gives every command these pages, whichever class it has."""

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if command := super().get_command(ctx, cmd_name):
            vars(command).update(
                collect_usage_pieces=partial(_usage, command),
                format_options=partial(_format_options, command),
            )
        return command

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _format_options(self, ctx, formatter)
        summaries = [(name, (c.help or "").split("\n\n")[0]) for name, c in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(summaries)
