"""The `grader` command. This package contains only option parsing and printing."""

import gc
import importlib
import io
import sys
from typing import Any

import click

from grader.core.control_characters import escape_control_characters
from grader.core.errors import GraderError

# The module and the function of each command, in the order of `--help`. Modules are imported on demand.
_COMMANDS = {
    "list": ("student", "list_command"),
    "start": ("student", "start_command"),
    "check": ("student", "check_command"),
    "hint": ("student", "hint_command"),
    "reset": ("student", "reset_command"),
    "submit": ("student", "submit_command"),
    "demo": ("grade", "demo_command"),
    "grade": ("grade", "grade_command"),
    "review": ("review", "review_command"),
    "adjust": ("adjust", "adjust_command"),
    "export": ("export", "export_command"),
    "gradescope": ("gradescope", "gradescope_command"),
    "new": ("author", "new_command"),
    "build": ("author", "build_command"),
    "verify": ("author", "verify_command"),
    "variants": ("author", "variants_command"),
}


def _apply_verbose_option(context: click.Context, option: click.Parameter, verbose: bool) -> None:
    from grader.core.logging_config import configure_logging  # not needed by --help

    if verbose or not context.parent:  # the option's absence after a command does not cancel it before the command
        configure_logging(verbose=verbose)


_VERBOSE_OPTION = click.Option(
    ["--verbose"],
    is_flag=True,
    expose_value=False,
    callback=_apply_verbose_option,
    help="Log each step to standard error.",
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module_name, function_name = _COMMANDS[cmd_name]
        command: click.Command = getattr(importlib.import_module(f"grader.cli.{module_name}"), function_name)
        if _VERBOSE_OPTION not in command.params:
            command.params.append(_VERBOSE_OPTION)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GraderError as error:
            message = str(error)
        except BrokenPipeError:
            raise
        except OSError as error:
            message = (
                f"{error.filename or 'A file'}: {error.strerror}. Check the path, its permissions and the free space."
            )
        click.echo(f"Error: {escape_control_characters(message)}", err=True)
        raise SystemExit(2)


@click.group(cls=_LazyGroup, params=[_VERBOSE_OPTION])
@click.version_option(package_name="mendlab")
def main() -> None:
    """Mendlab: learn machine learning by repairing it."""
    gc.set_threshold(50_000)  # at the default of 700, collections scan all imported modules repeatedly
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
