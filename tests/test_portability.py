"""What differs on Windows and macOS, as far as it can be imitated on any system."""

import ast
import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import afterquake
from afterquake import files
from afterquake.errors import InputError
from afterquake.progress import track

UNIX_ONLY = {"fcntl", "grp", "pty", "pwd", "resource", "termios"}


def test_the_version_is_printed(cli):
    assert cli("--version").stdout == f"afterquake {version('afterquake')}\n"


def test_the_commands_are_listed_without_loading_numpy():
    script = "import sys, afterquake.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_no_module_needs_unix_in_order_to_load():
    for path in [*Path(afterquake.__file__).parent.rglob("*.py"), *Path(__file__).parent.rglob("*.py")]:
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not UNIX_ONLY & {getattr(node, "module", None), *(each.name for each in node.names)}, path


def test_the_main_job_needs_no_default_encoding_and_keeps_foreign_names(tmp_path):
    folder = tmp_path / "Édifice 東京"
    folder.mkdir()
    sensors = "".join(
        f'[[sensors]]\r\nchannel = "{floor}階"\r\nfloor = {floor}\r\ndirection = "x"\r\n' for floor in range(3)
    )
    (folder / "b.toml").write_bytes(f'name = "東京"\r\nstorey_heights = [3.0, 3.0]\r\n{sensors}'.encode("utf-16"))
    commands = [
        ["simulate", "b.toml", "--duration", "120", "--out", "sain é.csv"],
        ["learn", "b.toml", "sain é.csv", "--out", "東.aq"],
        ["assess", "東.aq", "sain é.csv", "--report", "東.html", "--json"],
    ]
    script = (
        "import json, sys, warnings; from afterquake.cli import main\n"
        "warnings.filterwarnings('error', category=EncodingWarning, module='afterquake')\n"
        "for sys.argv[1:] in json.loads(sys.argv[1]):\n"
        "    try: main()\n"
        "    except SystemExit as stop: assert not stop.code\n"
    )
    result = subprocess.run(
        [sys.executable, "-X", "warn_default_encoding", "-c", script, json.dumps(commands)],
        cwd=folder,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout.decode().splitlines()[-1])["verdict"] == "no-damage-found"
    assert "東京" in (folder / "東.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("refusals", [2, 99])
def test_a_file_that_another_program_holds_is_waited_for_and_then_left_whole(refusals, tmp_path, monkeypatch):
    path, left, replace = tmp_path / "report.html", iter(range(refusals)), Path.replace

    def held(draft, target):
        if next(left, None) is not None:
            raise PermissionError(13, "Access is denied")
        replace(draft, target)

    def write():
        with files.replacing(path) as stream:
            stream.write(b"new")

    path.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(files, "PAUSES", (0,) * 5)
    if refusals > len(files.PAUSES):
        with pytest.raises(InputError, match="open in another program"):
            write()
    else:
        write()
    assert path.read_bytes() == (b"old" if refusals > len(files.PAUSES) else b"new")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name == "nt", reason="there the whole path is limited, and not the name")
def test_the_longest_name_can_be_written(tmp_path):
    with files.replacing(path := tmp_path / ("a" * 255)) as stream:
        stream.write(b"whole")
    assert path.read_bytes() == b"whole"


def test_progress_needs_no_console(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert list(track(range(3), "Counting")) == [0, 1, 2]
