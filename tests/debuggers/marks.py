"""Lines of a source file that end with a comment which names them."""

from pathlib import Path

HERE = Path(__file__).resolve().parent


def lines_marked(name, mark):
    lines = (HERE / name).read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}")]
