"""Behaviour common to all commands: registration, --version and closed pipes."""

import os
import pkgutil
import subprocess
import sys
from importlib import import_module, metadata
from pathlib import Path

import pytest
from support import corpora

from sensegraph.cli import app, commands

SIGPIPE_STATUS = 141


def run_with_closed_pipe(*arguments, stderr=subprocess.PIPE):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor, "wb") as pipe:
        program = Path(sys.executable).with_name("sensegraph")
        return subprocess.run([program, *arguments], stdout=pipe, stderr=stderr, text=True)


def test_version_option_prints_installed_version(run_command):
    assert run_command("--version") == (0, f"sensegraph {metadata.version('sensegraph')}\n", "")


def test_every_command_module_is_registered():
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    expected = [import_module(f"{commands.__name__}.{name}").commands for name in names]
    assert [group.typer_instance for group in app.app.registered_groups] == expected


def test_help_exits_with_sigpipe_status_on_closed_pipe():
    result = run_with_closed_pipe("--help")
    assert (result.returncode, result.stderr) == (SIGPIPE_STATUS, "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "stderr"),
    [([], subprocess.PIPE), (["--json"], subprocess.STDOUT), (["-o", "/dev/stdout"], subprocess.PIPE)],
)
def test_tag_exits_with_sigpipe_status_on_closed_pipe(synthetic_graph, write_file, options, stderr):
    path = write_file(corpora.generate_sentences(400))
    result = run_with_closed_pipe("tag", path, "--graph", synthetic_graph, *options, stderr=stderr)
    assert result.returncode == SIGPIPE_STATUS and "Error" not in (result.stderr or "")
