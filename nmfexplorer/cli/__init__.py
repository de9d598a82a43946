"""The command line."""

import importlib
import os
import pkgutil
import sys
from pathlib import Path

from nmfexplorer.cli import commands
from nmfexplorer.runtime.errors import Cancelled, InputError

COMMANDS = [module.name for module in pkgutil.iter_modules(commands.__path__)]

_OVERVIEW = """See what recurs in a folder of photos, and tag them in your own words.

With no command, `nmfexplorer [PATH]` opens the window on a folder or a .nmfx project.
"""


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    # The pool gives each core a photo, and OpenCV's own threads would only compete with it.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    try:
        if _asks_for_window(arguments):
            _open_window(Path(arguments[0]) if arguments else None)
        elif arguments == ["--version"]:
            from importlib.metadata import version

            print(f"nmfexplorer {version('nmfexplorer')}")
        else:
            _run_command(arguments)
    except InputError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename or 'Cannot read or write'}: {error.strerror or error}.")
    except MemoryError:
        _fail("There is not enough memory. Try fewer --jobs, fewer --terms or fewer photos.")
    except (Cancelled, KeyboardInterrupt):
        sys.exit(130)


def _fail(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)


def _asks_for_window(arguments: list[str]) -> bool:
    if len(arguments) != 1:
        return not arguments
    return arguments[0] not in COMMANDS and not arguments[0].startswith("-")


def _open_window(path: Path | None) -> None:
    from nmfexplorer.runtime.system_libraries import require_window_system

    if path and not path.exists():
        raise InputError(
            f"{path} is not a folder, a project or a command. The commands: {', '.join(COMMANDS)}."
        )
    require_window_system()
    from nmfexplorer.gui.application import run

    run(path)


def _run_command(arguments: list[str]) -> None:
    import typer

    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(help=_OVERVIEW)(lambda: None)
    # Importing only the command that is wanted saves about a second.
    for name in arguments[:1] if arguments[0] in COMMANDS else COMMANDS:
        run = importlib.import_module(f"{commands.__name__}.{name}").run
        if isinstance(run, typer.Typer):
            app.add_typer(run, name=name)
        else:
            app.command(name)(run)
    app(arguments, prog_name="nmfexplorer")
