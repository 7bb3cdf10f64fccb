"""What is measured, on which workloads, and against what."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from runs import Figure, Run
from tables import Case, Grid, Target


@dataclass(frozen=True)
class Workload:
    object: str  # its size in bytes, or "string"
    count: int

    def __str__(self) -> str:
        count = f"{self.count // 10**6}M" if self.count >= 10**6 else f"{self.count // 1000}k"
        return f"{count} of {self.object}{' B' if self.object.isdigit() else ''}"


USUAL, LARGE = Workload("64", 100_000), Workload("64", 1_000_000)
WORKLOADS = [
    USUAL,
    LARGE,
    Workload("64", 1000),
    Workload("8", 100_000),
    Workload("8", 1_000_000),
    Workload("512", 100_000),
    Workload("string", 100_000),
    Workload("200", 30_000),
]
OPERATIONS = ["churn", "bursts", "first_fill", "refill", "destroy", "lookup", "iterate_half"]

LIVES = {"life": "no other thread", "life_threaded": "threads started"}

ENTT = ["EnTT", "EnTT in place"]
CHECKED = [*ENTT, "weak_ptr"]
PEERS = [*CHECKED, "colony", "new", "mimalloc", "mimalloc huge"]


class Programs:
    """The ways of running what CMakeLists.txt builds."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.build: dict[str, str] = json.loads((folder / "build.json").read_text())

    def run(self, program: str, *words: object, **environment: str) -> Run:
        return Run(
            (str(self.folder / f"bench_{program}"), *map(str, words)), tuple(environment.items())
        )

    def contenders(self, workload: Workload, suffix: str = "") -> dict[str, Run]:
        passes = min(max(500_000 // workload.count, 1), 100)
        rounds = 6 if workload == USUAL else 3 if workload.count <= 1_000_000 else 1

        def on(program: str, contender: str, **environment: str) -> Run:
            words = (contender, workload.object, workload.count, passes)
            return replace(self.run(program + suffix, *words, **environment), rounds=rounds)

        return {
            "Pool": on("pools", "Pool"),
            "DensePool": on("pools", "DensePool"),
            "floor": on("floor", "floor"),
            "EnTT": on("entt", "packed"),
            "EnTT in place": on("entt", "in_place"),
            "weak_ptr": on("standard", "weak_ptr"),
            "colony": on("colony", "colony"),
            "new": on("standard", "new"),
            "mimalloc": on("mimalloc", "new"),
            "mimalloc huge": on("mimalloc", "new", MIMALLOC_LARGE_OS_PAGES="1"),
        }

    def cases(
        self,
        operations: list[str],
        peers: list[str],
        workloads: list[Workload],
        ours: str = "Pool",
        suffixes: tuple[str, str] = ("", ""),
    ) -> list[Case]:
        """`suffixes` choose the builds of our program and of the peers'."""
        return [
            Case(
                f"{operation.replace('_', ' ')}, {workload}",
                self.contenders(workload, suffixes[0])[ours][operation],
                {peer: self.contenders(workload, suffixes[1])[peer][operation] for peer in peers},
            )
            for operation in operations
            for workload in workloads
        ]

    def pairs(
        self, build: str, way: str, stacks: int = 20, threads: int = 1, passes: int = 12
    ) -> Run:
        order = "random" if stacks else "oldest"
        words = (way, stacks or 1, order, threads, passes)
        run = self.run(f"tracking{build}", *words, TENURE_OPTIONS="capture=pairs.tenure")
        return replace(run, rounds=6)

    def leakreport(self, of: Run, *words: str) -> Run:
        return Run((self.build["leakreport"], "-o", "report", *words), after=of)


def under_heaptrack(run: Run, output: str = "pairs") -> Run:
    return Run(("heaptrack", "-o", f"{output}.heaptrack", *run.command), rounds=run.rounds)


def capturing(run: Run, name: str, options: str = "") -> Run:
    environment = (("TENURE_OPTIONS", f"capture={name}.tenure{options}"),)
    return replace(run, environment=environment, output=f"{name}.tenure")


def debug_off(programs: Programs) -> Iterator[Target]:
    cases = programs.cases
    millions = [workload for workload in WORKLOADS if workload.count == 1_000_000]
    for operation in ("destroy", "churn"):
        yield Target(f"off: {operation} / EnTT", "better", 4, cases([operation], ENTT, WORKLOADS))
    yield Target("off: churn / new", "better", 1.5, cases(["churn"], ["new"], WORKLOADS))
    yield Target("off: first fill / best peer", "better", 2, cases(["first_fill"], PEERS, millions))
    yield Target("off: refill / best peer", "better", 2, cases(["refill"], PEERS, WORKLOADS))
    yield Target(
        "off: every operation / floor", "within", 1.15, cases(OPERATIONS, ["floor"], WORKLOADS)
    )
    yield Target("off: lookup / checked peers", "better", 1, cases(["lookup"], CHECKED, WORKLOADS))

    memory = programs.run("containers", "memory", 1_000_000)
    yield Target("off: memory beside an object", "at most", 4.25, [Case("", memory["slot"])], "B")
    yield Target("off: memory of an empty pool", "at most", 0, [Case("", memory["empty"])], "B")
    for operation in ("churn", "lookup"):
        unoptimised = cases([operation], ["floor"], [USUAL], suffixes=("_O0", "_O0"))
        yield Target(f"off, -O0: {operation} / floor", "within", 2, unoptimised)


def containers(programs: Programs) -> Iterator[Target]:
    def run(case: str, count: int) -> Run:
        return programs.run("containers", case, count)

    counts = {"100k": 100_000, "1M": 1_000_000}
    loops = [
        Case(f"{loop}(), {label}", run("loops", n)[loop], {"vector": run("loops", n)["vector"]})
        for loop in ("span", "column", "each")
        for label, n in counts.items()
    ]
    yield Target("packed: a loop / vector", "within", 1.1, loops)
    churn = programs.cases(["churn"], ["EnTT"], WORKLOADS, ours="DensePool")
    yield Target("packed: churn / EnTT", "better", 2, churn)

    lives, memory = run("SharedPool", 1_000_000), run("shared_memory", 1_000_000)
    life = [
        Case(label, lives[name], {"new": run("new", 1_000_000)[name]})
        for name, label in LIVES.items()
    ]
    yield Target("shared: make, drop, collect / new", "within", 0.9, life)
    yield Target("shared: size of a Ref", "at most", 16, [Case("", lives["ref_bytes"])], "B")
    yield Target("shared: memory beside an object", "at most", 12, [Case("", memory["slot"])], "B")
    yield Target("shared: memory of an empty pool", "at most", 0, [Case("", memory["empty"])], "B")
    large, small = (run("no_garbage", count)["collect"] for count in (1_000_000, 1000))
    yield Target("shared: idle collect, 1M / 1k", "within", 1.25, [Case("", large, {"1k": small})])
    costly = run("costly_garbage", 20_000)
    spread = Case("", costly["two"], {"one thread": costly["one"]})
    yield Target("shared: collect, two threads / one", "better", 1.6, [spread])

    jobs = [
        Case(f"leases: {n}", run("ConcurrentPool", n)["job"], {"mutex": run("mutex", n)["job"]})
        for n in (4, 1)
    ]
    yield Target("concurrent: two threads / mutex", "better", 2, jobs)


def debug_on(programs: Programs) -> Iterator[Target]:
    for operation in ("churn", "lookup"):
        cases = programs.cases([operation], ENTT, [USUAL], suffixes=("_debug_O0", "_O0"))
        yield Target(f"on, -O0: {operation} / EnTT", "better", 5, cases)

    def deep(build: str, peer: str, theirs: dict[int, Run]) -> list[Case]:
        return [
            Case(
                f"stacks: {stacks}",
                programs.pairs(build, "Pool", stacks)["pair"],
                {peer: run["pair"]},
            )
            for stacks, run in theirs.items()
        ]

    def on(build: str, way: str) -> dict[int, Run]:
        return {stacks: programs.pairs(build, way, stacks) for stacks in (20, 1, 2048)}

    heaptrack = {stacks: under_heaptrack(run) for stacks, run in on("", "new").items()}
    yield Target("on: 12 frames / heaptrack", "better", 5, deep("_debug", "heaptrack", heaptrack))
    lsan = deep("_debug", "LeakSanitizer", on("_lsan", "new"))
    yield Target("on: 12 frames / LeakSanitizer", "better", 2.5, lsan)
    yield Target("on: 12 frames / off", "within", 3, deep("_debug", "off", on("", "Pool")))
    yield Target("on, ASan: 12 frames / new", "better", 2, deep("_asan", "new", on("_asan", "new")))
    lease = programs.cases(["lookup"], ["Pool"], WORKLOADS, suffixes=("_debug", ""))
    yield Target("on: a lease / off", "within", 4, lease)

    off, game = (
        replace(programs.run(name, "--headless", "--minutes", 5), rounds=7)
        for name in ("game", "game_debug")
    )
    played = Case("", capturing(game, "game")["cpu"], {"off": off["cpu"]})
    yield Target("on: the game, capturing / off", "within", 1.05, [played], "ms")
    frames = programs.run("growth_debug", "frames", 1_000_000)
    saving = capturing(frames, "frames", ":checkpoint_seconds=0.1")
    longest = Case("", saving["longest"], {"capture=off": frames["longest"]})
    yield Target("on: longest frame, 1M / no capture", "above", 2, [longest], "ms")


def foreign(programs: Programs) -> Iterator[Target]:
    faster, scaling = [], []
    for stacks, pattern in ((20, "random, 20 stacks"), (0, "oldest, 1 stack")):
        heaptrack = under_heaptrack(programs.pairs("", "new", stacks))
        for way in ("Tracker", "tenure.h", "TrackedResource", "TrackedAllocator"):
            one, two = (programs.pairs("_debug", way, stacks, threads) for threads in (1, 2))
            label = f"{way}, {pattern}"
            faster.append(Case(label, one["pair"], {"heaptrack": heaptrack["pair"]}))
            scaling.append(Case(label, two["pair_wall"], {"one thread": one["pair_wall"]}))
    yield Target("foreign: 12 frames / heaptrack", "better", 3, faster)
    yield Target("foreign: two threads / one", "within", 1, scaling)


def tools(programs: Programs) -> Iterator[Target]:
    def compiling(header: str, *flags: str) -> Figure:
        compiler = (programs.build["compiler"], "-std=c++20", "-I", programs.build["include"])
        source = ("-include", header, "-x", "c++", "-c", "/dev/null", "-o", "include.o")
        return Run((*compiler, *flags, *source), rounds=7)["cpu"]

    cases = [
        Case(mode, compiling("tenure/pool.hpp", *flags), {"<vector>": compiling("vector")})
        for mode, flags in (("off", ()), ("on", ("-DTENURE_DEBUG",)))
    ]
    yield Target("compiling pool.hpp / vector", "within", 1.5, cases, "ms")

    ours = replace(capturing(programs.pairs("_debug", "Pool", passes=30), "long"), rounds=1)
    theirs = under_heaptrack(programs.pairs("", "new", passes=30), "long")
    theirs = replace(theirs, rounds=1, output="long.heaptrack.*")
    printing = {"heaptrack_print": Run(("heaptrack_print",), after=theirs)["cpu"]}
    reading = Case("", programs.leakreport(ours)["cpu"], printing)
    yield Target("leakreport / heaptrack_print", "better", 5, [reading], "ms")
    size = Case("", ours["bytes"], {"heaptrack": theirs["bytes"]})
    yield Target("its capture / heaptrack's file", "better", 5, [size], "kB")


def all_targets(programs: Programs) -> list[Target]:
    groups = (debug_off, containers, debug_on, foreign, tools)
    return [target for group in groups for target in group(programs)]


def operations(programs: Programs) -> Grid:
    def runs(workload: Workload) -> dict[str, Run]:
        debug = programs.contenders(workload, "_debug")["Pool"]
        return programs.contenders(workload) | {"Pool, on": debug}

    rows: list[tuple[str, list[str | Figure]]] = [
        ("ns", [name.replace("_", " "), str(load), *(run[name] for run in runs(load).values())])
        for name in OPERATIONS
        for load in WORKLOADS
    ]
    return Grid("Operations", ["ns for one", "objects", *runs(USUAL)], rows)


def growth(programs: Programs) -> Grid:
    def sizes(case: str, count: int, build: str) -> list[Run]:
        return [programs.run(f"growth{build}", case, n) for n in (count, 10 * count)]

    rows: list[tuple[str, list[str | Figure]]] = []

    def add(what: str, unit: str, count: int, off: list[Figure], on: list[Figure]) -> None:
        blanks = ["", ""]
        rows.append((unit, [f"{what}, {unit}", f"{count:,}", *(off or blanks), *on]))

    for name in ("first_fill", "churn", "lookup"):
        off, on = (
            [
                programs.contenders(Workload("8", n), build)["Pool"][name]
                for n in (1_000_000, 10_000_000)
            ]
            for build in ("", "_debug")
        )
        add(f"{name.replace('_', ' ')} with n objects of 8 B: one", "ns", 1_000_000, off, on)

    for what, unit, case, name, count in (
        ("growing to n objects with a string: one", "ns", "grow_and_clear", "grow", 100_000),
        ("`clear()` of those: one", "ns", "grow_and_clear", "clear", 100_000),
        ("`each()` over n slots, 1 in 1,000 live: a visit", "ns", "sparse", "visit", 100_000),
        ("n pools of four objects: a pool's life", "ns", "tiny_pools", "pool", 2000),
        ("create and destroy, n frames deep", "ns", "deep_stack", "pair", 100),
        ("n stacks: the first create from one", "ns", "many_stacks", "new", 1000),
        ("n stacks: a later create", "ns", "many_stacks", "known", 1000),
        ("`allocate()` and `construct()` of n: one", "ns", "deferred", "construct", 100_000),
        ("`destroy_later()` and `flush()` of n: one", "ns", "deferred", "flush", 100_000),
        ("`sort()` of n: one", "ns", "packed", "sort", 100_000),
        ("`erase_if()` and `shrink_to_fit()` of n: one", "ns", "packed", "erase_if", 100_000),
        ("`save()` of n: one", "ns", "copies", "save", 100_000),
        ("`load()` of n: one", "ns", "copies", "load", 100_000),
        ("`create_at()` of n in random order: one", "ns", "copies", "create_at", 100_000),
        ("creating n shared objects: one", "ns", "shared", "create", 100_000),
        ("copying and dropping their `Ref`s: one", "ns", "shared", "copy", 100_000),
        ("`find()` among them", "ns", "shared", "find", 100_000),
        ("dropping and collecting them: one", "ns", "shared", "collect", 100_000),
        ("`frame()` with n objects", "ns", "timeline", "frame", 100_000),
        ("a `Scope` of one object, among n", "ns", "timeline", "scope", 100_000),
    ):
        off, on = ([run[name] for run in sizes(case, count, build)] for build in ("", "_debug"))
        add(what, unit, count, off, on)

    for count in (1, 100_000):
        off = [run["cpu"] for run in sizes("start_and_exit", count, "")]
        on = [capturing(run, "exit")["cpu"] for run in sizes("start_and_exit", count, "_debug")]
        add("start, create n, capture and exit", "ms", count, off, on)

    leaky = [
        capturing(run, f"stacks{run.command[-1]}") for run in sizes("many_stacks", 1000, "_debug")
    ]
    for format in ("text", "json", "html", "sarif", "junit", "folded"):
        on = [
            replace(programs.leakreport(run, "--format", format), rounds=1)["cpu"] for run in leaky
        ]
        add(f"`leakreport` as {format}, n stacks of 100 objects", "ms", 1000, [], on)
    return Grid("Growth", ["what", "n", "off: n", "off: 10n", "on: n", "on: 10n"], rows)


def alternatives(programs: Programs) -> Grid:
    def figure(case: str, name: str, count: int = 1_000_000) -> Figure:
        return programs.run("containers", case, count)[name]

    rows: list[list[str | Figure]] = [
        [
            f"`SharedPool`: a life, {label}",
            figure("SharedPool", name),
            f"`{peer}`",
            figure(peer, name),
        ]
        for name, label in LIVES.items()
        for peer in ("new", "make_shared")
    ]
    for label, count in (("100k", 100_000), ("1M", 1_000_000)):
        ours, theirs = (figure("side_data", name, count) for name in ("map", "array"))
        rows.append([f"`HandleMap`: random lookup, {label}", ours, "an unchecked array", theirs])
    return Grid("Alternatives", ["what", "ns", "beside", "ns"], [("ns", row) for row in rows])


def all_grids(programs: Programs) -> list[Grid]:
    return [operations(programs), alternatives(programs), growth(programs)]
