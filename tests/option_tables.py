"""Write docs/reference/options.md from the commands: `python -m tests.option_tables`."""

import importlib
import re
from collections import defaultdict
from pathlib import Path

import typer

from nmfexplorer.cli import COMMANDS

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "options.md"
_INTRODUCTION = """# Options

<!-- Generated from the commands by `python -m tests.option_tables`. Do not edit by hand. -->

These tables hold what `--help` prints. Each command lists its own options, and the
[shared ones](#shared-options) follow. [Commands](commands.md) describes the output."""
_HEADER = "| Option | Meaning | Default |\n|---|---|---|"


def commands():
    """Yield the name and the parsed form of each command, such as `models get`."""
    for name in COMMANDS:
        app = run = importlib.import_module(f"nmfexplorer.cli.commands.{name}").run
        if not isinstance(run, typer.Typer):
            app = typer.Typer(add_completion=False)
            app.command(name)(run)
        command = typer.main.get_command(app)
        for subname, each in getattr(command, "commands", {"": command}).items():
            yield f"{name} {subname}".strip(), each


def option_row(option):
    """Return an option's line of a table."""
    meaning, _, default = (option.help or "").partition("  [default: ")
    default = default.removesuffix("]")
    if option.required:
        default = "required"
    elif not default and option.default not in (None, False):
        default = str(option.default)
    flags = " / ".join([*option.opts, *option.secondary_opts])
    usage = flags if option.is_flag else f"{flags} {option.metavar or 'N'}"
    # GitHub would otherwise render an option's name as prose, and take <b> for HTML.
    meaning = re.sub(r"(?<![\w`])--[a-z-]+", r"`\g<0>`", meaning).replace("<", "&lt;")
    cells = (cell.replace("|", r"\|") for cell in (f"`{usage}`", meaning, default))
    return f"| {' | '.join(cells)} |"


def page():
    """Return the text of the page, which gives each option once."""
    parsed = dict(commands())
    takers = defaultdict(list)
    for name, command in parsed.items():
        for parameter in command.params:
            if parameter.param_type_name == "option":
                takers[option_row(parameter)].append(name)
    rows = defaultdict(list)
    for row, names in takers.items():
        rows[tuple(names)].append(row)

    blocks = [_INTRODUCTION]
    for name, command in parsed.items():
        arguments = [
            each.metavar or each.name.upper()
            for each in command.params
            if each.param_type_name == "argument"
        ]
        blocks += [f"## `{' '.join([name, *arguments])}`", " ".join(command.help.split())]
        if own := rows.pop((name,), None):
            blocks.append("\n".join([_HEADER, *own]))
    blocks.append("## Shared options")
    for names in sorted(rows, key=len, reverse=True):
        blocks += [f"For {_listed(names, parsed)}:", "\n".join([_HEADER, *rows[names]])]
    return "\n\n".join(blocks) + "\n"


def _listed(names, everything):
    others = [name for name in everything if name not in names]
    if len(others) < len(names):
        return "every command" + (f" except {_listed(others, everything)}" if others else "")
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
