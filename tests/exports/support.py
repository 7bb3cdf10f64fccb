"""Plays exported.cpp, and runs leakreport on its captures."""

import importlib.util
import itertools
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "tests/exports/exported.cpp"

# Each is short enough to be kept whole as a label, and is paired with how people are shown it.
HOSTILE = {
    b"</script><b id=x>": "</script><b id=x>",
    b"<!--<script>": "<!--<script>",
    b"\"'><img src=x>&lt;]]>": "\"'><img src=x>&lt;]]>",
    b"\x1b[2J\x1b]0;x\x07\x7f": r"\x1b[2J\x1b]0;x\x07\x7f",
    b"a\nLEAK 9\r\tb;c 7": r"a\x0aLEAK 9\x0d\x09b;c 7",
    b"\xff\xc0\xaf\xed\xa0\x80\xe2\x82": r"\xff\xc0\xaf\xed\xa0\x80\xe2\x82",
    "\x9b\u202e\u2028".encode(): r"\xc2\x9b\xe2\x80\xae\xe2\x80\xa8",
    b"[a](1)\\[b\\](2){0}%s%n": r"[a](1)\[b\](2){0}%s%n",
    "é木🌲".encode(): "é木🌲",
}


def skip_unless(present, what):
    """Ends the process with the status that CTest shows as a skip."""
    if not present:
        print(f"Skipped: this needs {what}.")
        sys.exit(77)
    return present


def need_module(name):
    return skip_unless(importlib.util.find_spec(name), f"python3-{name}") and __import__(name)


def marked_line(marker):
    lines = SOURCE.read_text().splitlines()
    return 1 + next(i for i, line in enumerate(lines) if line.endswith(f"// {marker}"))


class Case(unittest.TestCase):
    """Gives each test an empty directory of its own."""

    def setUp(self):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        self.directory = Path(tempfile.mkdtemp(prefix="tenure-test-"))
        self.addCleanup(shutil.rmtree, self.directory)
        self.numbers = itertools.count()

    def play(self, *arguments, program=os.environ["EXPORTED"]):
        """Returns the path of a new capture."""
        capture = self.directory / f"{next(self.numbers)}.tenure"
        options = {"TENURE_OPTIONS": f"capture={capture}:halt_on_error=0"}
        done = subprocess.run([program, *arguments], env=os.environ | options, capture_output=True)
        self.assertEqual(done.returncode != 0, arguments[0] == "crashing", done.stderr)
        return capture

    def play_without_symbols(self):
        program = Path(shutil.copy(os.environ["EXPORTED"], self.directory))
        capture = self.play("leaking", program=program)
        program.unlink()
        return capture

    def play_hostile(self, text):
        """The text is in every name, label and path, the program's and the capture's too."""
        name = os.fsdecode(text.replace(b"/", b"|"))
        program = shutil.copy(os.environ["EXPORTED"], self.directory / name)
        capture = self.play("named", text, text + b".cpp", "7", program=program)
        return capture.rename(self.directory / f"{name}.tenure")

    def report(self, format_name, *arguments):
        done = subprocess.run(
            [os.environ["LEAKREPORT"], "--format", format_name, *arguments],
            cwd=ROOT,
            env=os.environ | {"COLUMNS": "400"},
            capture_output=True,
            timeout=120,
        )
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        return done.stdout.decode()

    def write(self, name, text):
        path = self.directory / name
        path.write_bytes(text.encode())
        return path

    def every_kind_of_command(self):
        """Arguments that between them reach every part of a report."""
        leaking, repaired, misusing = map(self.play, ["leaking", "repaired", "misusing"])
        baseline = self.write("baseline.json", self.report("json", misusing))
        return {
            "plain": [leaking],
            "empty": [self.play("short")],
            "merged": [leaking, repaired, misusing, self.play("crashing")],
            "new": ["diff", repaired, misusing],
            "fixed": ["--baseline", baseline, repaired],
            "known": ["--baseline", baseline, misusing],
            "between marks": ["diff", leaking, "--from", "boss"],
            "suppressed": ["--suppressions", self.write("s", "leak:sounds\nleak:none\n"), leaking],
            "holders": [self.play("holding", "nodes")],
            "without symbols": [self.play_without_symbols()],
            "without frames": ["--min-ticks=5", "--overdue-frames=1", self.play("frameless")],
        }
