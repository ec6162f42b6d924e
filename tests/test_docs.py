"""The manual's examples run and its links lead somewhere. The examples of the last release still run too."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click import Context
from click.testing import CliRunner

import afterquake
from afterquake.cli import app

ROOT = Path(__file__).parents[1]
MANUAL = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")))
}
RELEASED = dict(
    re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", (ROOT / "tests/fixtures/manual-1.md").read_text("utf-8"), re.S | re.M)
)
PAGES = MANUAL | {f"released {name}": text for name, text in RELEASED.items()}


def blocks(page, wanted=None):
    found = re.findall(r"^```([^\n]*)\n(.*?)^```", PAGES[page], re.S | re.M)
    return [(kind, text) for kind, text in found if wanted in (None, kind)]


def commands(text):
    """The arguments of each `afterquake` command in a shell's lines, and the file that its output is sent to."""
    for line in text.replace("\\\n", " ").splitlines():
        program, *words = shlex.split(line.removesuffix(" &"), comments=True) or [""]
        if program == "afterquake":
            yield (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)


def run(words):
    arguments = [str(name) for word in words for name in (sorted(Path().glob(word)) if "*" in word else [word])]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def follow(page):
    """Do as the page says: save each `file=` block, run each `sh` block, and find each line of an `output` block.

    A block marked `sh by hand` runs for too long, or until it is stopped, so only its options are checked.
    """
    printed = ""
    for kind, text in blocks(page):
        if " file=" in kind:
            Path(kind.partition("=")[2]).write_text(text, encoding="utf-8")
        elif kind == "text output":
            parts = (" ".join(part.split()) for part in re.split(r"\n|\.\.\.", text))
            assert [part for part in parts if part not in " ".join(printed.split())] == []
        elif kind == "sh":
            for words, sent_to in commands(text):
                printed = run(words)
                if sent_to:
                    Path(sent_to).write_text(printed, encoding="utf-8")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in ("examples", "tests/fixtures"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_guide_to_one_record(checkout, data):
    shutil.copytree(data / "damage" / "imperial-county", "imperial-county", copy_function=shutil.copyfile)
    follow("docs/guide/record.md")


def test_the_guide_to_a_monitored_building(checkout):
    follow("docs/guide/monitored.md")


def test_the_guide_to_the_papers(checkout):
    follow("docs/guide/papers.md")


def test_the_released_tutorial(checkout):
    follow("released docs/tutorial.md")


def test_the_released_building_files_and_simulations(checkout):
    (_, building), (_, frame) = blocks("released docs/building-file.md")
    Path("building.toml").write_text(building)
    Path("frame.toml").write_text(building.replace("[records]", "floor_masses = [1e5, 1e5, 1e5]\n[records]") + frame)
    assert afterquake.read_building("frame.toml").frame.bay_widths == (7.3, 7.3)
    Path("el-centro.txt").write_text("".join(f"{n / 50} {0.1 * (-1) ** (n // 10)}\n" for n in range(500)))
    follow("released docs/simulation.md")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_examples(page, checkout):
    exec("\n".join(text for _, text in blocks(page, "python")), {})


@pytest.mark.parametrize("page", [page for page in PAGES if "```sh" in PAGES[page]])
def test_every_command_and_option_exists(page):
    for words, _ in commands("".join(text for kind, text in blocks(page) if kind.startswith("sh"))):
        command = app
        while hasattr(command, "get_command") and not words[0].startswith("-"):
            command = command.get_command(Context(command), words.pop(0))
            assert command is not None
            if not words:
                break
        known = {
            name for option in command.get_params(Context(command)) for name in option.opts + option.secondary_opts
        }
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= known


def test_the_reference_names_all_that_is_public():
    code = " ".join(re.findall(r"`([^`\n]+)`", MANUAL["docs/python.md"]))
    assert set(afterquake.__all__) <= set(re.findall(r"\w+", code))


@pytest.mark.parametrize("page", MANUAL)
def test_links(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", MANUAL[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        if not path.exists() or (anchor and anchor not in anchors(path)):
            broken.append(f"{target}#{anchor}")
    assert broken == []


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}
