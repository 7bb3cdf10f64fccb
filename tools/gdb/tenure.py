"""tenure in gdb: printers, the command tenure-story, and stepping over leases.

It only reads memory and never calls the program, so all of it works on a core file too. It is one
file so that `source` can load it from anywhere.
"""

from __future__ import annotations

import os
import re
from typing import Callable, Iterator, NamedTuple

import gdb
import gdb.printing

Children = Iterator[tuple[str, "gdb.Value | str"]]

# Values and types


def at(address: int, kind: gdb.Type) -> gdb.Value:
    return gdb.Value(address % 2**64).cast(kind.pointer()).dereference()


def plain(value: gdb.Value) -> gdb.Value:
    """What a Relaxed<T> or a std::atomic<T> holds."""
    return at(int(value.address), first_argument(value))


def printable(text: gdb.Value, size: int = -1) -> str:
    string = text.string("utf-8", "replace", length=min(size, 200)) if size != 0 else ""
    return "".join(c if c.isprintable() else "?" for c in string)


def template_of(value: gdb.Value) -> str:
    return (value.type.strip_typedefs().name or "").split("<")[0]


def first_argument(value: gdb.Value) -> gdb.Type:
    return value.type.strip_typedefs().template_argument(0)


def template_arguments(value: gdb.Value) -> list[str]:
    """From the name of its type, as gdb knows nothing of the arguments in a pack."""
    name = str(value.type.strip_typedefs().unqualified())
    arguments, depth = [""], 0
    for c in name[name.index("<") + 1 : -1]:
        depth += (c in "<(") - (c in ">)")
        if c == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += c
    return [argument.strip() for argument in arguments]


def type_named(name: str) -> gdb.Type:
    name = re.sub(r"^const | ?const$", "", name)
    return type_named(name[:-1].strip()).pointer() if name.endswith("*") else gdb.lookup_type(name)


# Handles and pools, as include/tenure/detail lays them out


class Handle(NamedTuple):
    slot: int
    generation: int

    @staticmethod
    def of(value: gdb.Value) -> Handle:
        generation_bits = int(template_arguments(value)[-1].rstrip("uU"))
        return Handle(*divmod(int(value["bits_"]), 1 << generation_bits))

    def __str__(self) -> str:
        return f"handle {self.slot} (generation {self.generation})" if any(self) else "null handle"


LIVE, VACANT, RESERVED = 0, 4, 5  # of SlotState


class Slots:
    """The slot table of a PoolCore."""

    def __init__(self, core: gdb.Value) -> None:
        self.table = core["slots"]

    def word(self, slot: int) -> tuple[int, int]:
        """A slot's state and generation."""
        return divmod(int(self.table["words_"][slot]) & 0xFFFFFFFF, 1 << 29)

    def live_handles(self) -> Iterator[Handle]:
        for slot in range(int(self.table["used_"])):
            state, generation = self.word(slot)
            if state == LIVE:
                yield Handle(slot, generation)

    def rank(self, generation: int) -> int:
        first, count = (int(self.table["generations_"][name]) for name in ("first", "count"))
        return (generation - first) % count if 0 < generation <= count else count

    def later_owners(self, handle: Handle) -> int:
        """How many owners its slot has had since this one. Negative if it was never issued."""
        if handle.slot >= max(int(self.table["used_"]), int(self.table["used_once_"])):
            return -1
        state, generation = self.word(handle.slot)
        return self.rank(generation) + (state != VACANT) - self.rank(handle.generation) - 1


def name_of(name: gdb.Value) -> str:
    text = next((name[part] for part in ("constant_", "long_") if name[part]), name["short_"])
    return printable(text, int(name["size_"]))


def is_tracked(observer: gdb.Value) -> bool:
    return any(field.name == "record_" for field in observer.type.strip_typedefs().fields())


def cell(array: gdb.Value, index: int, kind: gdb.Type, observer: gdb.Value) -> gdb.Value:
    redzone = 8 if is_tracked(observer) else 0
    alignment = max(kind.alignof, redzone)
    return at(int(array) + index * -(-(kind.sizeof + redzone) // alignment) * alignment, kind)


def object_in(pool: gdb.Value, slot: int) -> gdb.Value | str:
    layout = pool["objects_"]

    def in_column(column: int, kind: gdb.Type) -> gdb.Value:
        place = layout["places_"]["data_"].cast(gdb.lookup_type("unsigned").pointer())[slot]
        return layout["columns_"][column]["data_"].cast(kind.pointer())[int(place)]

    if template_of(pool) == "tenure::ColumnPool":
        kinds = map(type_named, template_arguments(pool)[1:])
        return "{" + ", ".join(str(in_column(*column)) for column in enumerate(kinds)) + "}"
    if template_of(pool) == "tenure::DensePool":
        return in_column(0, first_argument(pool))
    if template_of(pool) == "tenure::SharedPool":
        origin = layout["chunks_"]["origins_"][(slot | 63).bit_length() - 6]
    else:
        origin = layout["block_"]["data_"]
    return cell(origin, slot, first_argument(pool), pool["observer_"])


# Printers


class Shown:
    """A summary, and perhaps what lies under it."""

    def __init__(self, summary: str) -> None:
        self.summary = summary

    def to_string(self) -> str:
        return self.summary


class Opened(Shown):
    def __init__(self, summary: str, parts: Callable[[], Children], hint: str = "") -> None:
        super().__init__(summary)
        self.children = parts
        self.hint = hint

    def display_hint(self) -> str | None:
        return self.hint or None


def show_handle(handle: gdb.Value) -> Shown:
    return Shown(str(Handle.of(handle)))


def show_lease(lease: gdb.Value) -> Shown:
    pointer = lease["object_"]
    if not pointer:
        return Shown("empty lease")
    return Opened(f"lease of {int(pointer):#x}", lambda: iter([("object", pointer.dereference())]))


def show_row_lease(lease: gdb.Value) -> Shown:
    cells = lease["cells_"]["at"]
    if not cells[0]:
        return Shown("empty lease")
    names = template_arguments(lease)
    return Opened(
        "lease of a row",
        lambda: ((f"[{i}]", at(int(cells[i]), type_named(name))) for i, name in enumerate(names)),
    )


def show_span_lease(lease: gdb.Value) -> Shown:
    size = int(lease["size_"])
    return Opened(
        f"lease of {size} objects",
        lambda: ((f"[{i}]", lease["data_"][i]) for i in range(size)),
        "array",
    )


def show_ref(ref: gdb.Value) -> Shown:
    group, handle = ref["group_"], Handle.of(ref["handle_"])
    if not group:
        return Shown("empty ref")
    owner, index = group["owner"], handle.slot % 64
    word = int(plain(group["words"][index]))
    subject = f'{handle} in "{name_of(owner["name"])}"'
    if word & 1:
        return Shown(f"empty ref, once to {subject}")
    # A count that the collector has yet to take away is no Ref's.
    dropped = int(plain(group["dropped"]))
    dropped |= int(owner["batch_"]) if owner["batch_group_"] == group else 0
    count = word // 4 - (dropped >> index & 1)
    target = cell(group["objects"], index, first_argument(ref), owner["observer"].dereference())
    return Opened(f"ref to {subject}, count {count}", lambda: iter([("object", target)]))


def show_pool(pool: gdb.Value) -> Shown:
    slots = Slots(pool["core_"])

    def entries() -> Children:
        for handle in slots.live_handles():
            yield f"[{handle.slot}]", object_in(pool, handle.slot)

    kind = template_of(pool)
    lags = kind == "tenure::ConcurrentPool"  # its threads add to the count only now and then
    live = sum(1 for _ in slots.live_handles()) if lags else int(slots.table["counts_"]["live"])
    return Opened(f'{kind} "{name_of(pool["core_"]["name"])}" with {live} live', entries)


POOL = r"tenure::(Fixed|Shared|Dense|Column|Concurrent)?Pool"
PRINTERS = {
    "Handle": ("tenure::BasicHandle", show_handle),
    "Lease": ("tenure::Lease", show_lease),
    "RowLease": ("tenure::RowLease", show_row_lease),
    "SpanLease": ("tenure::SpanLease", show_span_lease),
    "Ref": ("tenure::Ref", show_ref),
    "Pool": (POOL, show_pool),
}


# The tracker's records, as src/tracker/records.hpp lays them out


def element(array: gdb.Value, index: int) -> gdb.Value:
    """Of a StableArray."""
    kind = first_argument(array)
    origin = int(array["origins_"][(index | 7).bit_length() - 1])
    return at(origin + index * kind.sizeof, kind)


def users_frames(pc: int) -> Iterator[tuple[str, int, str]]:
    """The file, line and name of each function at an address, inlined ones first."""
    where = gdb.find_pc_line(pc)
    if where.symtab is None:
        return
    file, line = where.symtab.filename, where.line
    block = gdb.block_for_pc(pc)
    while block is not None:
        if function := block.function:
            if not function.name.startswith(("tenure::", "std::")):
                yield file, line, function.name
            file, line = function.symtab.filename, function.line  # of its call, if it is inlined
        block = block.superblock


class History:
    """What the tracker knows of one slot."""

    def __init__(self, records: gdb.Value, pool: gdb.Value, slot: int) -> None:
        self.records = records
        self.slots = pool["slots"]
        self.slot = slot
        self.object = element(self.slots["objects"], slot)

    def record(self, table: str, index: gdb.Value | int) -> gdb.Value:
        return element(self.records[table]["elements_"], int(index))

    def place(self, label: str, site_id: gdb.Value) -> str:
        if not site_id:
            return f"{label:22} an unknown line"
        site = self.record("sites", site_id)
        return f"{label:22} {printable(site['file'])}:{site['line']}  {printable(site['function'])}"

    def frames(self, stack: gdb.Value) -> Iterator[tuple[str, int, str]]:
        loaded = {objfile.build_id for objfile in gdb.objfiles()}
        for i in range(int(stack["depth"])):
            number, offset = divmod(int(stack["frames"][i]), 1 << 48)
            module = self.record("modules", number)
            if module["build_id"].string() not in loaded:
                continue
            for frame in users_frames(int(module["bias"]) + offset - 1):
                yield frame
                if frame[2].split("(")[0] == "main":
                    return

    def creation(self, label: str, stack_id: gdb.Value) -> Iterator[str]:
        stack = self.record("stacks", stack_id)
        yield self.place(label, stack["site"])
        site = self.record("sites", stack["site"])
        place = os.path.basename(printable(site["file"])), int(site["line"])
        frames = list(self.frames(stack))
        places = [(os.path.basename(file), line) for file, line, _ in frames]
        for file, line, function in frames[places.index(place) + 1 if place in places else 0 :]:
            yield f"{'    from':22} {file}:{line}  {function}"

    def of_owner(self, label: str) -> Iterator[str]:
        head = plain(self.object["head"])
        yield from self.creation(label, head["stack"])
        if head["flags"] & 4:  # kNoted
            text = element(self.slots["notes"], self.slot)["label"]
            if text["size"]:
                yield f'{"    described as":22} "{printable(text["bytes"], int(text["size"]))}"'

    def of_last_death(self) -> Iterator[str]:
        stack = plain(self.object["history"])["dead_stack"]
        if int(stack) == 0:
            yield "Its history is not here: it died before a load, or in the pool this one mirrors."
            return
        yield from self.creation("created at", stack)
        yield self.place("destroyed at", plain(self.object["death_site"]))


def story(core: gdb.Value, observer: gdb.Value, handle: Handle) -> Iterator[str]:
    slots, pool = Slots(core), f'pool "{name_of(core["name"])}"'
    later = slots.later_owners(handle)
    if not any(handle):
        yield "This is the null handle."
        return
    if later < 0:
        yield f"{handle} was never issued by {pool}."
        return

    state, _ = slots.word(handle.slot)
    owned = state in (LIVE, RESERVED)
    is_owner = owned and later == 0
    verdict = "dead" if not is_owner else "live" if state == LIVE else "not constructed yet"
    yield f"{handle} of {pool} is {verdict}."
    if not is_tracked(observer):
        yield "Build with TENURE_DEBUG to learn where it was created and destroyed."
        return

    records = gdb.lookup_global_symbol("tenure::detail::records")
    if records is None:
        yield "Its history is unreadable, as tenure's runtime has been stripped."
        return
    history = History(records.value(), observer["record_"], handle.slot)
    if is_owner:
        yield from history.of_owner("created at")
        return
    if later == owned:
        yield from history.of_last_death()
    else:
        yield "Its history has expired, as a later owner of its slot has died too."
    if owned:
        yield from history.of_owner("new owner created at")


def evaluate(expression: str) -> gdb.Value:
    """Through any pointer or reference."""
    value = gdb.parse_and_eval(expression)
    indirect = gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF
    while value.type.strip_typedefs().code in indirect:
        value = value.referenced_value()
    return value


class StoryCommand(gdb.Command):
    """Tell whether a handle is live, and where its object was created and destroyed.
    Usage: tenure-story POOL HANDLE
           tenure-story REF
    Put quotes round an expression that has spaces."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        try:
            values = [evaluate(word) for word in gdb.string_to_argv(argument)]
            for number, line in enumerate(self.lines(values)):
                print(("  " if number else "") + line)
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from error

    @staticmethod
    def lines(values: list[gdb.Value]) -> Iterator[str]:
        kinds = " ".join(template_of(value) for value in values)
        if re.fullmatch(POOL + " tenure::BasicHandle", kinds):
            yield from story(values[0]["core_"], values[0]["observer_"], Handle.of(values[1]))
        elif kinds != "tenure::Ref":
            raise gdb.GdbError("usage: tenure-story POOL HANDLE, or tenure-story REF")
        elif not values[0]["group_"]:
            yield "This ref is empty."
        elif not (owner := values[0]["group_"]["owner"])["core"]:
            yield f'This ref has outlived its pool, "{name_of(owner["name"])}".'
        else:
            core, observer = owner["core"].dereference(), owner["observer"].dereference()
            yield from story(core, observer, Handle.of(values[0]["handle_"]))


def register() -> None:
    printers = gdb.printing.RegexpCollectionPrettyPrinter("tenure")
    for name, (template, show) in PRINTERS.items():
        printers.add_printer(name, f"^{template}<.*>$", show)
    gdb.printing.register_pretty_printer(None, printers, replace=True)
    StoryCommand("tenure-story", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)
    gdb.execute("skip -rfunction ^tenure::", to_string=True)


register()
