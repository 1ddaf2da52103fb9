"""The list of commands, how errors end a run, and how messages come to name options."""

import os
import re
import sys
from functools import cache, partial
from typing import Annotated, NoReturn

import typer
from typer.main import get_command

from pictopics.base.errors import PictopicsError, first_line
from pictopics.base.progress import printable, rewording_notices
from pictopics.base.version import __version__
from pictopics.cli import apply, edit, evaluate, fit, results, validate

INTERRUPTED = 130  # What Typer returns after Ctrl-C.

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

# Typer would inspect every command's function again for each call, and so for each message.
command_of = cache(get_command)

# Arguments and methods that no option is named after.
COMMAND_LINE_NAMES = {
    "tags=False": "--no-tags",
    "trim=True": "--trim",
    "all_images=True": "--all-images",
    "all_pages=True": "--all-pages",
    'cluster=""': '--cluster ""',
    "audit=True": "--audit",
    "audit": "`pictopics audit`",
    "copies=True": "--copies",
    "source": "--in",
    "topics=[...]": "--topic",
    "fit_counts": "--counts",
    "add_metadata": "`pictopics report --metadata`",
    "apply_edits": "`pictopics edit --apply`",
    "name_topics": "`pictopics name`",
    "draw_sample": "`pictopics validate --sample`",
    "forget_codes": "--forget",
    "motifs": "--motif",
    "topics": "--topic",
    "ocr": "`pictopics ocr`",
    "annotate": "`pictopics annotate`",
    "keep=True": "--keep",
    "index": "`pictopics index`",
    "redraw": "`pictopics report --images`",
}


# In the order of `--help`.
for command in (
    *(fit.demo, fit.fit, fit.add),
    *(apply.transform, apply.annotate, apply.regions),
    *(apply.search, apply.index, apply.ocr),
    *(edit.serve, results.report, results.export),
    *(results.audit, results.shares, validate.validate, evaluate.align),
    *(edit.name, edit.edit),
    *(evaluate.evaluate, evaluate.compare, evaluate.intrusion, evaluate.sweep),
    fit.cache,
):
    app.command()(command)


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Find the themes in a collection of images. To see it work: pictopics demo -o demo"""
    if version or context.invoked_subcommand is None:
        print(f"pictopics {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: list[str] | None = None) -> NoReturn:
    """Exit with 0 on success, 2 for a wrong call or unusable input, and 1 otherwise."""
    if hasattr(sys.stdout, "reconfigure"):  # Escape characters that the console cannot show.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with rewording_notices(partial(with_flags, app=app)):
            status = command_of(app)(arguments, prog_name="pictopics", standalone_mode=False)
    except PictopicsError as error:
        _stop(2, with_flags(str(error), app))
    except typer.TyperException as error:
        _stop(2, f"{error.format_message().rstrip('.')}. See --help.")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        _stop(1, f"{error.filename or 'A file'} could not be used: {first_line(error)}.")
    except MemoryError:
        _stop(1, "Out of memory; use fewer --workers, topics or words.")
    except RuntimeError as error:
        if not isinstance(error.__context__, KeyboardInterrupt):
            raise
        status = INTERRUPTED  # Ctrl-C came while a library was taking or releasing a lock.
    if status == INTERRUPTED:
        _stop(1, "Stopped. The same command goes on from where it was.")
    sys.exit(status or 0)


def _stop(status: int, message: str) -> NoReturn:
    print(f"pictopics: {printable(message)}", file=sys.stderr)
    sys.exit(status)


def with_flags(message: str, app: typer.Typer) -> str:
    """Messages name arguments as Python has them, in backticks: `min_count` or `device="cpu"`."""

    def flag_for(found: re.Match[str]) -> str:
        name, _, value = found[1].partition("=")
        commands = vars(command_of(app))["commands"].values()
        flags = (
            each.opts[0] for command in commands for each in command.params if each.name == name
        )
        flag = next((flag for flag in flags if flag.startswith("--")), None)
        with_value = " ".join([flag, value.strip('"')]).strip() if flag else found[0]
        return COMMAND_LINE_NAMES.get(found[1], with_value)

    return re.sub(r"`(\w+(?:=[^`]+)?)`", flag_for, message)
