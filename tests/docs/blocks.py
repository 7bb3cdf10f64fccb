"""The fenced blocks of a Markdown page."""

import re
from pathlib import Path
from typing import Iterator, NamedTuple

ROOT = Path(__file__).resolve().parents[2]


class Block(NamedTuple):
    language: str
    text: str
    path: Path
    line: int


def blocks_of(page: Path) -> Iterator[Block]:
    text = page.read_text(encoding="utf-8")
    for match in re.finditer(r"^( *)```(\S*)\n(.*?)^\1```$", text, re.M | re.S):
        body = re.sub(f"^{match[1]}", "", match[3], flags=re.M)
        yield Block(match[2], body, page, text.count("\n", 0, match.start(3)) + 1)
