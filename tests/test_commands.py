"""What holds for every command."""

import inspect
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import fewtag
from fewtag.cli import app

ROOT = Path(__file__).parent.parent
COMMANDS = sorted(typer.main.get_command(app).commands)


def test_help_imports_nothing_heavy():
    run = subprocess.run([sys.executable, "-X", "importtime", "-m", "fewtag", "--help"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0 and "typer" in imported
    assert not imported & {"torch", "numba", "transformers", "scipy", "pyarrow", "fastapi"}


def test_version():
    assert CliRunner().invoke(app, ["--version"]).output == f"fewtag {version('fewtag')}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_help_with_an_example(name):
    result = CliRunner().invoke(app, [name, "--help"])
    assert result.exit_code == 0
    assert re.search(rf"Examples?:.*fewtag {name}\b", result.output, re.DOTALL)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_is_documented(name):
    assert any(re.search(rf"fewtag {name}\b", page.read_text("utf-8")) for page in (ROOT / "docs").glob("*.md"))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_a_python_function_of_its_name(name):
    function = getattr(fewtag, name)
    assert inspect.isfunction(function) and function.__name__ == name
    assert function.__doc__
