"""Follows the tutorial as its reader would, on a new install: tutorial.py BUILD_DIRECTORY

A cpp block is the program, a diff block edits it, and a console block must print what it shows.
"""

import difflib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from blocks import ROOT, blocks_of


def side_of(diff: str, marks: str) -> str:
    return "".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] in marks)


def steady(output: str) -> list[str]:
    """Without what differs from run to run: dates, durations and the directory."""
    return re.sub(r"-\d{8}-\d{6}-\d+|[\d.]+ s,|/\S*/(?=tower.cpp)", "", output).strip().splitlines()


def follow(work: Path) -> int:
    """Returns how many commands were run."""
    program = work / "tower.cpp"
    commands = 0
    for block in blocks_of(ROOT / "docs/tutorial.md"):
        where = f"{block.path}:{block.line}"
        if block.language == "cpp":
            program.write_text(block.text)
        elif block.language == "diff":
            old, new = side_of(block.text, " -"), side_of(block.text, " +")
            assert program.read_text().count(old) == 1, f"{where}: the edit does not fit"
            program.write_text(program.read_text().replace(old, new))
        elif block.language == "console":
            for step in re.split(r"^\$ ", block.text, flags=re.M)[1:]:
                command, shown = step.split("\n", 1)
                printed = subprocess.run(
                    ["bash", "-c", f"ulimit -c 0; {command}"],
                    cwd=work,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    encoding="utf-8",
                ).stdout
                changes = list(difflib.unified_diff(steady(shown), steady(printed)))
                assert not changes, "\n".join([f"{where}: {command}", *changes])
                commands += 1
    return commands


with tempfile.TemporaryDirectory() as directory:
    prefix = Path(directory, "prefix")
    install = ["cmake", "--install", sys.argv[1], "--prefix", str(prefix)]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    os.environ["PATH"] = f"{prefix}/bin:{os.environ['PATH']}"
    os.environ["PKG_CONFIG_PATH"] = str(next(prefix.rglob("pkgconfig")))
    os.environ["COLUMNS"] = "80"
    os.environ.pop("TENURE_OPTIONS", None)
    assert follow(Path(directory)) > 0
