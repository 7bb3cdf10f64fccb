"""Runs commands in turns, and keeps the best of what each measures."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    """A command. Its figures are the "name value" lines that it prints, "cpu" in nanoseconds for
    the whole process, and "bytes" if it has an `output`."""

    command: tuple[str, ...]
    environment: tuple[tuple[str, str], ...] = ()
    rounds: int = 3
    after: "Run | None" = None  # whose output it reads, as the last word of the command
    output: str = ""  # a pattern for the file that it writes

    def __getitem__(self, name: str) -> "Figure":
        return Figure(self, name)


@dataclass(frozen=True)
class Figure:
    run: Run
    name: str


Results = dict[Figure, float]


def samples(run: Run, folder: Path) -> Iterator[tuple[str, float]]:
    command = list(run.command)
    if run.after:
        command.append(str(next(folder.glob(run.after.output))))
    # Given a display, heaptrack would open its window and wait.
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    environment |= {"TENURE_OPTIONS": "capture=off", **dict(run.environment)}
    with open(folder / "stdout", "w+") as out, open(folder / "stderr", "w+") as errors:
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}\n{(folder / 'stderr').read_text()}")

    yield "cpu", (usage.ru_utime + usage.ru_stime) * 1e9
    if run.output:
        yield "bytes", next(folder.glob(run.output)).stat().st_size
    for line in (folder / "stdout").read_text(errors="replace").splitlines():
        try:
            name, value = line.split()
            yield name, float(value)
        except ValueError:
            pass  # heaptrack and the game have words of their own


def measure(figures: Iterable[Figure]) -> Results:
    """Taking turns lets a disturbance fall on no one side of a ratio. The figures of a program that
    was not built are left out."""
    wanted = (run for figure in figures for run in (figure.run.after, figure.run) if run)
    runs = [run for run in dict.fromkeys(wanted) if shutil.which(run.command[0])]
    moments = [(turn / run.rounds, run) for run in runs for turn in range(run.rounds)]
    turns = [run for _, run in sorted(moments, key=lambda moment: moment[0])]
    best: Results = {}
    with tempfile.TemporaryDirectory() as folder:
        for number, run in enumerate(turns, 1):
            if sys.stderr.isatty():
                print(f"run {number} of {len(turns)}", end="\r", file=sys.stderr)
            for name, value in samples(run, Path(folder)):
                best[run[name]] = min(value, best.get(run[name], value))
    return best
