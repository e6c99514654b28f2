"""The `sensegraph` program: registers the commands, and converts exceptions to exit statuses."""

import errno
import gc
import logging
import os
import signal
import sys
import threading
from typing import Annotated
lazy from importlib import metadata

import typer

from sensegraph.cli.commands import (
    build,
    communities,
    compare,
    db,
    demo,
    edit,
    evaluate,
    explore,
    export,
    graphs,
    jaist,
    match,
    senses,
    sources,
    tag,
)
from sensegraph.cypher.connection import disable_driver_pandas_import
from sensegraph.errors import SensegraphError
from sensegraph.utils.files import PIPE_READER_THREAD, get_cache_directory
from sensegraph.utils.parallel import GC_THRESHOLD
from sensegraph.utils.progress import logger

# A shell reports termination by a signal as 128 plus the signal number.
_SIGINT_STATUS = 130
_SIGPIPE_STATUS = 141

app = typer.Typer(
    help="Find the senses that words have in your corpus, and tag text with them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"sensegraph {metadata.version('sensegraph')}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit."),
    ] = False,
) -> None:
    pass


app.add_typer(build.commands)
app.add_typer(communities.commands)
app.add_typer(compare.commands)
app.add_typer(db.commands)
app.add_typer(demo.commands)
app.add_typer(edit.commands)
app.add_typer(evaluate.commands)
app.add_typer(explore.commands)
app.add_typer(export.commands)
app.add_typer(graphs.commands)
app.add_typer(jaist.commands)
app.add_typer(match.commands)
app.add_typer(senses.commands)
app.add_typer(sources.commands)
app.add_typer(tag.commands)


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    disable_driver_pandas_import()
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Unwinding removes temporary files.
    status = run_app()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # Already reported. Discard the buffer, or interpreter shutdown reports it again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    if any(thread.name == PIPE_READER_THREAD for thread in threading.enumerate()):
        os._exit(status)  # Interpreter shutdown aborts while a thread holds the lock of standard input.
    gc.freeze()  # Otherwise interpreter shutdown traverses every imported module for reference cycles.
    sys.exit(status)


def run_app() -> int:
    """Run the command in `sys.argv`, print any expected error, and return the exit status."""
    try:
        try:
            app()
        except SystemExit as exit_request:
            # Typer and Rich convert BrokenPipeError to exit status 1.
            if isinstance(exit_request.__context__, BrokenPipeError):
                return _SIGPIPE_STATUS
            if exit_request.code:
                return int(exit_request.code)
        sys.stdout.flush()
    except BrokenPipeError:
        return _SIGPIPE_STATUS
    except BaseException as error:
        if _is_interruption(error):
            return _SIGINT_STATUS
        if not isinstance(error, SensegraphError | OSError | MemoryError):
            raise
        print(f"Error: {_format_error_message(error)}", file=sys.stderr)
        return 1
    return 0


def _is_interruption(error: BaseException | None) -> bool:
    """Search the exception chain, since a library's cleanup after KeyboardInterrupt can raise any error."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _is_interruption(error.__context__))


def _format_error_message(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Run the command again with more memory, or with SENSEGRAPH_CORES=1."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"Cannot write {error.filename or 'a file'}: {error.strerror}. Free space for the output and "
            f"in {get_cache_directory()} (SENSEGRAPH_CACHE), and run the command again."
        )
    return str(error)
