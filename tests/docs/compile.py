"""Compiles the C++ blocks of some pages, or of all, in both modes: compile.py COMPILER [PAGE...]

CONTRIBUTING.md has the rules. Errors name the page and its line.
"""

import re
import subprocess
import sys
from pathlib import Path

from blocks import ROOT, Block, blocks_of

INCLUDE = re.compile(r"^#include.*", re.M)
# At the left margin: what cannot stand inside a function, or the start of a function's definition.
DEFINITION = re.compile(
    r"^(template|namespace|extern|[A-Z_]+\(.*\) \{"
    r"|(?!(?:if|else|for|while|switch)\b)\w[^=(\n]* [\w:]+\([^;]*?\)(?: const)? \{)",
    re.M,
)


def located(block: Block) -> str:
    return f'#line {block.line} "{block.path}"\n{INCLUDE.sub("", block.text)}'


def code_of(page: Path) -> list[Block]:
    return [block for block in blocks_of(page) if block.language == "cpp"]


def translate(page: Path) -> tuple[list[str], str]:
    """The includes of a page, and the rest of its code in a namespace of its own."""
    definitions = [block for block in code_of(page) if DEFINITION.search(block.text)]
    statements = [block for block in code_of(page) if block not in definitions]
    for given in ROOT.glob(f"tests/docs/given/{page.stem}.hpp"):
        definitions.insert(0, Block("cpp", given.read_text(encoding="utf-8"), given, 1))

    includes = INCLUDE.findall("".join(block.text for block in definitions + statements))
    name = re.sub(r"\W", "_", page.stem)
    nested = "".join("{\n" + located(block) for block in statements) + "}" * len(statements)
    outside = "".join(map(located, definitions))
    return includes, f"namespace page_{name} {{\n{outside}\nvoid statements() {{ {nested} }}\n}}\n"


def main(compiler: str, *names: str) -> None:
    pages = [Path(name) for name in names] or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    count = sum(len(code_of(page)) for page in pages)
    if count == 0:
        sys.exit("There is no C++ block to compile.")

    # One translation unit for all, as the headers take most of the time.
    parts = [translate(page) for page in pages]
    source = "\n".join([line for includes, _ in parts for line in includes] + [c for _, c in parts])
    for mode in (0, 1):
        flags = ["-std=c++20", "-fsyntax-only", "-Werror=unused-result", f"-DTENURE_DEBUG={mode}"]
        command = [compiler, *flags, f"-I{ROOT}/include", "-xc++", "-"]
        if subprocess.run(command, input=source, encoding="utf-8").returncode != 0:
            sys.exit(1)
    print(f"{count} blocks compile.")


main(*sys.argv[1:])
