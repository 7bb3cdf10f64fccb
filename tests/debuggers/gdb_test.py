"""The installed script in real gdb, on running programs and on a core file."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from marks import lines_marked

DEBUG, RELEASE = os.environ["DEBUG"], os.environ["RELEASE"]
WORK = tempfile.TemporaryDirectory()
SCRIPT = f"{WORK.name}/share/gdb/python/gdb/command/tenure.py"


def setUpModule():
    unittest.addModuleCleanup(WORK.cleanup)
    install = ["cmake", "--install", os.environ["BUILD"], "--prefix", WORK.name]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)


def line(mark):
    [number] = lines_marked("debuggee.cpp", mark)
    return number


RUN = [f"break debuggee.cpp:{line('all is ready')}", "run"]


def gdb(arguments, start, commands):
    """What each command printed, less what differs between machines and compilers."""
    script = ["set debuginfod enabled off", *start]
    for command in commands:
        script += ["echo ~~~\\n", command]
    output = subprocess.run(
        ["gdb", "-nx", "-batch", *(f"-ex={command}" for command in script), *arguments],
        cwd=WORK.name,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ).stdout
    for pattern, replacement in [
        (r"0x[0-9a-f]{5,}", "ADDRESS"),
        (r"generation \d+", "generation N"),
        (r"\S*debuggee.cpp", ""),
        (r"(main|spawn\w*)\(.*\)", r"\1"),
        (r" +", " "),
    ]:
        output = re.sub(pattern, replacement, output)
    return [part.strip() for part in output.split("~~~\n")[1:]]


def handle(slot):
    return f"handle {slot} (generation N)"


def told(slot, pool, verdict, *rest):
    return "\n ".join([f'{handle(slot)} of pool "{pool}" is {verdict}.', *rest])


def place(label, mark, function="main"):
    return f"{label} :{line(mark)} {function}"


def boss(label):
    callers = place("from", "spawn_boss", "spawn_boss"), place("from", "boss")
    return place(label, "spawn", "spawn"), *callers, 'described as "the ?[31mboss"'


SPAWNED = place("created at", "spawn", "spawn")

PRINTED = {
    "last": handle(2),
    "null": "null handle",
    "small": f"{{{handle(0)}, {handle(1)}}}",
    "lease": "lease of ADDRESS = {object = {health = 99}}",
    "no_lease": "empty lease",
    "span": "lease of 2 objects = {{health = 12}, {health = 11}}",
    "row": "lease of a row = {[0] = {health = 20}, [1] = 0.5, [2] = 0x0}",
    "copy": f'ref to {handle(199)} in "shared", count 2 = {{object = {{health = 199}}}}',
    "revived": f'ref to {handle(1)} in "shared", count 1 = {{object = {{health = 1}}}}',
    "refs[0]": f'empty ref, once to {handle(0)} in "shared"',
    "refs[1]": "empty ref",
    "orphan": f'empty ref, once to {handle(0)} in "gone"',
    "enemies": 'tenure::Pool "enemies" with 2 live = {[0] = {health = 99}, [2] = {health = 4}}',
    "unused": 'tenure::Pool "a name that is too long to be kept inside the pool itself" with 0 live',
    "wide": "tenure::FixedPool \"wide\" with 2 live = "
    "{[0] = {letter = 97 'a'}, [1] = {letter = 98 'b'}}",
    "dense": 'tenure::DensePool "dense" with 2 live = {[1] = {health = 11}, [2] = {health = 12}}',
    "columns": 'tenure::ColumnPool "columns" with 1 live = {[0] = {{health = 20}, 0.5, 0x0}}',
    "jobs": 'tenure::ConcurrentPool "jobs" with 1 live = {[1] = {health = 31}}',
    "shared": 'tenure::SharedPool "shared" with 199 live = {%s}'
    % ", ".join(f"[{i}] = {{health = {i}}}" for i in range(1, 200)),
}

STORIES = {
    "enemies boss": told(0, "enemies", "live", *boss("created at")),
    "&enemies dead": told(
        1, "enemies", "dead", SPAWNED, place("from", "dead"), place("destroyed at", "destroy dead")
    ),
    "enemies replaced": told(
        *(0, "enemies", "dead", SPAWNED, place("from", "replaced")),
        *(place("destroyed at", "destroy replaced"), *boss("new owner created at")),
    ),
    "enemies expired": told(
        *(0, "enemies", "dead"),
        "Its history has expired, as a later owner of its slot has died too.",
        *boss("new owner created at"),
    ),
    "enemies waiting": told(
        *(3, "enemies", "dead", SPAWNED, place("from", "waiting")),
        place("destroyed at", "destroy waiting"),
    ),
    "enemies promised": told(4, "enemies", "not constructed yet", place("created at", "promised")),
    "enemies null": "This is the null handle.",
    "enemies forged": f'{handle(2**32 - 1)} was never issued by pool "enemies".',
    "dense boss": f'{handle(0)} was never issued by pool "dense".',
    "dense 'packed[1 + 1]'": told(2, "dense", "live", place("created at", "packed")),
    "jobs job[0]": told(
        0, "jobs", "dead", place("created at", "jobs"), place("destroyed at", "destroy job")
    ),
    "copy": told(199, "shared", "live", place("created at", "refs")),
    "refs[0]": told(
        0, "shared", "dead", place("created at", "refs"), place("destroyed at", "destroy ref")
    ),
    "refs[1]": "This ref is empty.",
    "orphan": 'This ref has outlived its pool, "gone".',
    "": "usage: tenure-story POOL HANDLE, or tenure-story REF",
    "boss enemies": "usage: tenure-story POOL HANDLE, or tenure-story REF",
    "enemies nobody": 'No symbol "nobody" in current context.',
}

PRINTS = {f"output {name}": text for name, text in PRINTED.items()}
TELLS = {f"tenure-story {words}": text for words, text in STORIES.items()}


class Gdb(unittest.TestCase):
    maxDiff = None

    def expect(self, arguments, start, wanted):
        answers = gdb(arguments, [f"source {SCRIPT}", *start], wanted)
        self.assertEqual(len(answers), len(wanted))
        for (command, text), answer in zip(wanted.items(), answers):
            with self.subTest(command):
                self.assertEqual(answer, text)

    def test_prints_and_tells_in_a_running_program_and_its_core(self):
        self.expect([DEBUG], [*RUN, "generate-core-file core"], PRINTS | TELLS)
        self.expect([DEBUG, "core"], [], PRINTS | TELLS)

    def test_with_debug_off_prints_the_same_and_tells_less(self):
        hint = "Build with TENURE_DEBUG to learn where it was created and destroyed."
        tells = {
            "tenure-story enemies boss": told(0, "enemies", "live", hint),
            "tenure-story enemies replaced": told(0, "enemies", "dead", hint),
        }
        self.expect([RELEASE], RUN, PRINTS | tells)

    def test_a_stripped_runtime_is_named_as_the_reason_for_no_history(self):
        runtime = next(Path(WORK.name).rglob("libtenure-runtime.so.*"))
        subprocess.run(["strip", runtime], check=True)
        verdict = told(0, "enemies", "live")
        reason = "Its history is unreadable, as tenure's runtime has been stripped."
        start = [f"set environment LD_PRELOAD={runtime}", "set startup-with-shell off", *RUN]
        self.expect([DEBUG], start, {"tenure-story enemies boss": f"{verdict}\n {reason}"})

    def test_one_step_goes_through_a_lease_into_the_function(self):
        numbers = range(line("first step"), line("last step") + 1)
        # Arriving by `next` is the hard case: from a breakpoint gdb passes over inlined calls.
        commands = [
            command
            for number in numbers
            for command in (f"tbreak debuggee.cpp:{number - 1}", "run", "next", "step", "backtrace")
        ]
        for program in DEBUG, RELEASE:
            stacks = gdb([program], [f"source {SCRIPT}"], commands)[4::5]
            for number, stack in zip(numbers, stacks, strict=True):
                with self.subTest(program=program, line=number):
                    self.assertRegex(stack, rf"^#0 Enemy::hit .*\n#1 .* main .*:{number}$")

    def test_needs_no_loading_when_installed_in_the_prefix_of_gdb(self):
        own = re.search('"(.*)"', gdb([], [], ["show data-directory"])[0])[1]
        shutil.copytree(own, Path(WORK.name, "share/gdb"), dirs_exist_ok=True)
        arguments = ["--data-directory", f"{WORK.name}/share/gdb", DEBUG]
        self.assertEqual(gdb(arguments, RUN, ["output last"]), [handle(2)])
