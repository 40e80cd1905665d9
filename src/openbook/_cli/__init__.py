"""The command line. A command reads its arguments, calls the `Book` method of the same name, and prints the result."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from openbook._cli import (
    asking,
    browsing,
    changing,
    correcting,
    measuring,
    operating,
    permissions,
    querying,
    serving,
    synonyms,
)
from openbook._cli.output import FAILED, INTERRUPTED, USAGE, fail
from openbook._errors import OpenbookError, UsageError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="openbook", message="openbook %(version)s")
def cli() -> None:
    """Answer questions from your own documents, with checked citations.

    \b
    openbook ask "How long do refunds take?" --from docs/
    """


for _commands in (
    asking,
    changing,
    correcting,
    permissions,
    browsing,
    querying,
    measuring,
    operating,
    serving,
    synonyms,
):
    for _command in _commands.COMMANDS:
        cli.add_command(_command)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status. No failure shows a traceback unless OPENBOOK_DEBUG is set."""
    as_json = "--json" in arguments
    try:
        return int(cli.main(arguments, prog_name="openbook", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return USAGE
    except click.UsageError as error:
        help_command = f"{error.ctx.command_path if error.ctx else 'openbook'} --help"
        return fail("usage", f"{error.format_message()} See `{help_command}`.", USAGE, as_json=as_json)
    except OpenbookError as error:
        return fail(error.code, error.message, USAGE if isinstance(error, UsageError) else FAILED, as_json=as_json)
    except (click.Abort, KeyboardInterrupt):
        message = "Stopped. Nothing stored is lost; the same command goes on from here."
        return fail("interrupted", message, INTERRUPTED, as_json=as_json)
    except OSError as error:
        return fail("storage", f"{error}. Check the path, its permissions and the disk.", FAILED, as_json=as_json)
    except Exception as error:
        if os.environ.get("OPENBOOK_DEBUG"):
            raise
        message = f"{type(error).__name__}: {error}. This is a fault in openbook; OPENBOOK_DEBUG=1 shows where."
        return fail("internal", message, FAILED, as_json=as_json)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A narrow terminal encoding must not fail a command.
    # Only tiny products go through BLAS, and starting its threads takes longer than all of them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(20_000)  # Most of what a short command makes is modules, which are never garbage.
    status = run(sys.argv[1:])
    gc.freeze()  # The book is closed. Looking for garbage on the way out would be a tenth of a search's time.
    sys.exit(status)
