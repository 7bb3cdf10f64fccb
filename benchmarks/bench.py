"""Measures tenure beside its peers, and prints each result against its target."""

import argparse
import re
from pathlib import Path

import chart
from runs import measure
from tables import details, summary
from targets import LARGE, Programs, all_grids, all_targets


def regular_expression(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="./dev gives this")
    parser.add_argument(
        "filter",
        nargs="?",
        type=regular_expression,
        help="a regular expression: measure only the targets and tables with such a name,"
        " and show each of their workloads",
    )
    arguments = parser.parse_args()
    folder = arguments.build.resolve() / "benchmarks"
    programs = Programs(folder)
    targets, grids = all_targets(programs), all_grids(programs)
    if pattern := arguments.filter:
        names = [target.name for target in targets] + [grid.name for grid in grids]
        targets = [target for target in targets if pattern.search(target.name)]
        grids = [grid for grid in grids if pattern.search(grid.name)]
        if not targets and not grids:
            parser.error("the filter matches none of these:\n  " + "\n  ".join(names))

    figures = [figure for grid in grids for figure in grid.figures()]
    results = measure(figures + [figure for target in targets for figure in target.figures()])
    sections = {grid.name: grid.text(results) for grid in grids}
    if targets:
        title = "Workloads" if pattern else "Workloads that miss their target"
        sections[title] = details(targets, results, only_missed=not pattern)
        sections["Targets"] = summary(targets, results)
    text = "\n".join(f"## {name}\n\n{table}" for name, table in sections.items())
    print(text)
    if not pattern:
        (folder / "results.md").write_text(text)
        title = "Nanoseconds for one operation, with a million objects of 64 bytes and debug off"
        chart.draw(folder / "results.svg", title, programs.contenders(LARGE), results)
        print(f"Saved as {folder}/results.md, with a chart in results.svg.")


if __name__ == "__main__":
    main()
