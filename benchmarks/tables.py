"""Targets and grids of figures, and how they are printed: as Markdown that is aligned too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from runs import Figure, Results

UNITS = {"ns": 1.0, "µs": 1e3, "ms": 1e6, "B": 1.0, "kB": 1e3}


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == 0 else f"{value:.{1 if value >= 10 else 2}f}"


def markdown(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(head, *rows)]
    numeric = [all(cell[:1] in "-0123456789" for cell in column) for column in zip(*rows)]
    rule = ["-" * (width - 1) + "-:"[right] for width, right in zip(widths, numeric)]
    lines = (
        " | ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in zip(row, widths, numeric))
        for row in (head, rule, *rows)
    )
    return "".join(f"| {line} |\n" for line in lines)


@dataclass
class Case:
    """One workload of a target. The best of the peers is the one that counts."""

    label: str
    ours: Figure
    peers: dict[str, Figure] = field(default_factory=dict)


@dataclass
class Outcome:
    label: str
    ours: float
    peer: str
    theirs: float
    result: float
    margin: float  # at least 1 if the target is met


@dataclass
class Target:
    """Our figure is to be `bound` times "better" than the peer's, "within" `bound` times it, at
    most `bound` "above" it, or "at most" `bound` with no peer. The first case is the headline."""

    name: str
    kind: Literal["better", "within", "above", "at most"]
    bound: float
    cases: list[Case]
    unit: str = "ns"

    def figures(self) -> Iterator[Figure]:
        for case in self.cases:
            yield from (case.ours, *case.peers.values())

    def outcome(self, case: Case, results: Results) -> Outcome:
        ours = results[case.ours] / UNITS[self.unit]
        peers = ((results[figure] / UNITS[self.unit], name) for name, figure in case.peers.items())
        theirs, peer = min(peers, default=(0.0, ""))
        if self.kind == "better":
            return Outcome(
                case.label, ours, peer, theirs, theirs / ours, theirs / ours / self.bound
            )
        result = ours / theirs if self.kind == "within" else ours - theirs
        margin = self.bound / result if result > 0 else float("inf")
        return Outcome(case.label, ours, peer, theirs, result, margin)

    def outcomes(self, results: Results) -> list[Outcome]:
        """None if a peer is missing, as the best of the rest would flatter us."""
        if not all(figure in results for figure in self.figures()):
            return []
        return [self.outcome(case, results) for case in self.cases]

    def show(self, result: float) -> str:
        return number(result) + ("x" if self.kind in ("better", "within") else f" {self.unit}")

    def goal(self) -> str:
        words = {"better": "{}x better", "within": "within {}x", "above": "at most {} {} more"}
        return words.get(self.kind, "at most {} {}").format(f"{self.bound:g}", self.unit)

    def cells(self, outcome: Outcome) -> list[str]:
        theirs = f"{number(outcome.theirs)} {self.unit}" if outcome.peer else ""
        return [f"{number(outcome.ours)} {self.unit}", theirs, self.show(outcome.result)]


def summary(targets: list[Target], results: Results) -> str:
    rows = []
    for target in targets:
        outcomes = target.outcomes(results)
        if not outcomes:
            rows.append([target.name, target.goal(), "", "", "", "", "not run"])
            continue
        worst = min(outcomes, key=lambda outcome: outcome.margin)
        met = sum(outcome.margin >= 1 for outcome in outcomes)
        verdict = "yes" if met == len(outcomes) else "**no**"
        if len(outcomes) > 1:
            verdict += f", {met} of {len(outcomes)}"
        spread = target.show(worst.result) if len(outcomes) > 1 else ""
        rows.append([target.name, target.goal(), *target.cells(outcomes[0]), spread, verdict])
    return markdown(["what", "target", "tenure", "peer", "result", "worst", "met"], rows)


def details(targets: list[Target], results: Results, only_missed: bool) -> str:
    rows = [
        [target.name, outcome.label, outcome.peer, *target.cells(outcome), target.goal()]
        for target in targets
        for outcome in target.outcomes(results)
        if outcome.margin < 1 or not only_missed
    ]
    head = ["what", "workload", "best peer", "tenure", "peer", "result", "target"]
    return markdown(head, rows) if rows else "None.\n"


@dataclass
class Grid:
    """Figures with no target. A row has words, and figures that are shown in its unit."""

    name: str
    head: list[str]
    rows: list[tuple[str, list[str | Figure]]]

    def figures(self) -> Iterator[Figure]:
        return (cell for _, row in self.rows for cell in row if isinstance(cell, Figure))

    def text(self, results: Results) -> str:
        def show(cell: str | Figure, unit: str) -> str:
            if isinstance(cell, str):
                return cell
            return number(results[cell] / UNITS[unit]) if cell in results else "-"

        return markdown(self.head, [[show(cell, unit) for cell in row] for unit, row in self.rows])
