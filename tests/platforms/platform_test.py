"""Runs the programs of programs/ on one platform, and reads their captures there and on the host.

cross.sh sets PLATFORM, PROGRAMS and HOST_PROGRAMS, and what the emulator needs.
"""
import json
import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

PLATFORM = os.environ["PLATFORM"]
PROGRAMS = Path(os.environ["PROGRAMS"])
HOST_PROGRAMS = Path(os.environ["HOST_PROGRAMS"])
SOURCES = Path(__file__).resolve().parent / "programs"
WINDOWS = PLATFORM == "windows"
EMULATOR = {"windows": ["wine"], "aarch64": ["qemu-aarch64"], "portable": []}[PLATFORM]
EXE = ".exe" if WINDOWS else ""

on_windows = unittest.skipUnless(WINDOWS, "only on Windows")
if_supported = unittest.skipIf(PLATFORM == "portable", "the portable runtime lacks this")


def place(marker, file="game.cpp"):
    """"file:line" of the line that ends with the comment `// marker`."""
    lines = (SOURCES / file).read_text().splitlines()
    (number,) = [i for i, line in enumerate(lines, 1) if line.endswith("// " + marker)]
    return f"{file}:{number}"


def place_of(frame):
    return f"{Path(frame['file']).name}:{frame['line']}"


def places(finding):
    return [place_of(frame) for frame in [finding["site"], *finding["stack"]]]


def finding_from(report, marked):
    (finding,) = [each for each in report["findings"] if marked in places(each)]
    return finding


class Sandbox(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory())) / "naïve €"
        self.directory.mkdir()

    def start(self, command, **variables):
        variables = {"LC_ALL": "C.UTF-8", "TENURE_OPTIONS": "capture=run.tenure", **variables}
        process = subprocess.Popen(
            command, cwd=self.directory, env={**os.environ, **variables}, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")
        self.addCleanup(process.kill)
        return process

    def execute(self, command, **variables):
        process = self.start(command, **variables)
        out, err = process.communicate(timeout=120)
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    @staticmethod
    def command(name, *arguments):
        return [*EMULATOR, f"{PROGRAMS / name}{EXE}", *arguments]

    def game(self, *arguments, status=0, build="O0", **variables):
        """A status of None is any failure."""
        result = self.execute(self.command("game_" + build, *arguments), **variables)
        if status is None:
            self.assertNotEqual(result.returncode, 0)
        else:
            self.assertEqual(result.returncode, status, result.stderr)
        return result

    def parse(self, command, **variables):
        result = self.execute([*command, "--format", "json"], **variables)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def report(self, *arguments, **variables):
        return self.parse(self.command("leakreport", *(arguments or ["run.tenure"])), **variables)

    def host_report(self, *arguments):
        return self.parse([HOST_PROGRAMS / "leakreport", *(arguments or ["run.tenure"])])

    def assert_ended(self, how, frames=10):
        capture = self.host_report()["captures"][0]
        self.assertEqual((capture["ended"], capture["frames"]), (how, frames))
        self.assertEqual([file.name for file in self.directory.glob("run.*")], ["run.tenure"])


class Leaks(Sandbox):
    def test_sites_have_file_and_line(self):
        self.game("leaks")
        report = self.report()
        self.assertEqual(report["captures"][0]["frames"], 2000)
        self.assertIn(("things", 4001), [(p["name"], p["created"]) for p in report["pools"]])
        leaks = [each for each in report["findings"] if each["verdict"] == "leak"]
        self.assertEqual({(each["pool"], place_of(each["site"])) for each in leaks},
                         {("things", place("make")), ("sounds", place("from C", "from_c.c"))})

    @if_supported
    def test_stacks_have_symbols_here_and_on_the_host(self):
        for build in "O0", "O2":
            with self.subTest(build):
                self.game("leaks", build=build)
                for report in self.report(), self.host_report("run.tenure", "--binaries", PROGRAMS):
                    score = finding_from(report, place("draw"))
                    self.assertEqual(score["verdict"], "leak")
                    self.assertGreater(score["count"], 1900)
                    self.assertEqual(places(score)[:4],
                                     [place(m) for m in ("make", "draw", "play", "leaks")])
                    self.assertEqual(score["stack"][0]["function"], "game::Hud::draw(int)")
                    self.assertEqual(score["stack"][-1]["function"], "main")
                    self.assertEqual(places(finding_from(report, place("thread"))),
                                     [place("make"), place("thread")])

    @if_supported
    def test_a_baseline_from_the_host_covers_the_same_leaks(self):
        self.execute([HOST_PROGRAMS / "game_O0", "leaks"])
        (self.directory / "known.json").write_text(json.dumps(self.host_report()))
        self.game("leaks")
        check = self.command("leakreport", "check", "run.tenure")
        self.assertEqual(self.execute(check).returncode, 1)
        self.assertEqual(self.execute([*check, "--baseline", "known.json"]).returncode, 0)

    def test_a_capture_from_the_host_reads_here(self):
        def summary(report):
            return report["pools"], sorted(
                (each["verdict"], each["evidence"], each["count"], each["bytes"], places(each)[0])
                for each in report["findings"])

        self.execute([HOST_PROGRAMS / "game_O0", "leaks"])
        here = summary(self.report())
        self.assertEqual(len(here[1]), 3)
        self.assertEqual(here, summary(self.host_report()))

    @if_supported
    def test_a_rebuilt_binary_gives_no_names(self):
        program = self.directory / f"program{EXE}"
        for library in PROGRAMS.glob("*.dll"):
            shutil.copy(library, self.directory)
        shutil.copy(PROGRAMS / f"game_O0{EXE}", program)
        self.execute([*EMULATOR, program, "leaks"])
        moved = self.directory / "déplacé"
        moved.mkdir()
        program.rename(moved / program.name)
        finding_from(self.report("run.tenure", "--binaries", moved.name), place("draw"))
        shutil.copy(PROGRAMS / f"game_O2{EXE}", program)
        report = self.report()
        self.assertEqual({f["function"] for each in report["findings"] for f in each["stack"]}, {""})
        self.assertIn("has been rebuilt since", json.dumps(report["warnings"]))

    def test_every_format_is_written(self):
        self.game("leaks")
        for name, text in {"é.txt": "game.cpp:", "é.html": "return things.create()",
                           "é.sarif": "game.cpp", "é.xml": "<testsuite",
                           "é.folded": "things"}.items():
            with self.subTest(name):
                result = self.execute(
                    self.command("leakreport", "run.tenure", "-o", name, "--sources", SOURCES))
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertIn(text, (self.directory / name).read_text())

    @on_windows
    def test_a_missing_addr2line_is_named(self):
        self.game("leaks")
        report = self.report(WINEPATH=os.environ["WINEPATH"].split(";", 1)[1])
        self.assertIn("addr2line", json.dumps(report["warnings"]))
        finding_from(report, place("from C", "from_c.c"))

    @on_windows
    def test_a_fiber_has_a_stack(self):
        self.game("runs_a_fiber")
        self.assertEqual(places(self.report()["findings"][0]),
                         [place("fiber", "windows.cpp"), place("fiber: main", "windows.cpp")])

    def test_threads_come_and_go(self):
        self.game("has_many_threads")
        created = {pool["name"]: pool["created"] for pool in self.report()["pools"]}
        self.assertEqual(created, {"things": 1, "own": 8000, "heap": 8000})


class Containers(Sandbox):
    def test_handles_and_saves_are_the_same_as_on_the_host(self):
        here = self.execute(self.command("every_call"))
        self.assertEqual((here.returncode, len(here.stdout.splitlines())), (0, 5), here.stderr)
        self.assertEqual(here.stdout, self.execute([HOST_PROGRAMS / "every_call"]).stdout)


class Plugins(Sandbox):
    def test_plugins_share_the_tracker_and_are_remembered(self):
        self.game("loads_plugins", *[PROGRAMS / f"{name}.plugin" for name in ("cat", "dog", "cat")])
        findings = self.report()["findings"]
        self.assertEqual(sum(each["count"] for each in findings), 3)
        if PLATFORM == "portable":
            return
        self.assertEqual({each["site"]["function"]: each["count"] for each in findings},
                         {"spawn_cat": 2, "spawn_dog": 1})
        for finding in findings:
            self.assertEqual(places(finding)[:3],
                             [place("plugin", "plugin.cpp"), place("plugin: run", "plugin.cpp"),
                              place("host", "windows.cpp" if WINDOWS else "posix.cpp")])

    def test_a_plugin_with_debug_off_is_refused(self):
        result = self.game("loads_plugins", PROGRAMS / "debug_off.plugin", status=None)
        self.assertIn("compiled with TENURE_DEBUG and some without it", result.stderr)


class Violations(Sandbox):
    def test_a_dead_handle_tells_its_story(self):
        result = self.game("uses_a_dead_handle", status=None)
        self.assertIn('tenure: ERROR: stale-handle in pool "things"', result.stderr)
        markers = ["make", "dead: destroyed", "dead: leased"]
        for marker in markers + ([] if PLATFORM == "portable" else ["dead: made"]):
            self.assertIn(place(marker), result.stderr)
        self.assert_ended("violation", frames=0)

    def test_a_pool_that_dies_under_a_lease_is_reported(self):
        self.assertIn("destroy-under-lease", self.game("destroys_a_leased_pool", status=None).stderr)

    def test_exit_under_a_lease_is_not(self):
        for program in "ends", "ends_on_a_thread":
            with self.subTest(program):
                self.game(program, "leased", status=7)
                self.assert_ended("exit")


class Saving(Sandbox):
    def test_every_ending_leaves_a_capture(self):
        endings = [("return", 0, "exit"), ("exit", 7, "exit"), ("abort", None, "crash"),
                   ("throw", None, "crash"), ("null", None, "crash")]
        if PLATFORM != "portable":
            endings.append(("overflow", None, "crash"))
        for program in "ends", "ends_on_a_thread":
            for how, status, ended in endings:
                with self.subTest(program=program, how=how):
                    unrecorded = self.game(program, how, status=status, TENURE_OPTIONS="capture=off")
                    self.game(program, how, status=unrecorded.returncode)
                    self.assert_ended(ended)

    def test_a_killed_program_leaves_its_checkpoint(self):
        self.game("ends", "killed", status=7,
                  TENURE_OPTIONS="capture=run.tenure:checkpoint_seconds=0.3")
        capture = self.host_report()["captures"][0]
        self.assertEqual((capture["ended"], capture["frames"]), ("checkpoint", 10))

    def test_no_options_are_needed(self):
        self.assertIn("tenure: saved tenure-captures",
                      self.game("ends", "return", TENURE_OPTIONS="").stderr)
        self.assertEqual(self.report("--all")["captures"][0]["frames"], 10)

    @if_supported
    def test_the_program_may_give_default_options(self):
        self.game("ends", "return", TENURE_OPTIONS="", DEFAULT_OPTIONS="capture=run.tenure")
        self.assert_ended("exit")

    def test_a_snapshot_is_saved_or_refused(self):
        self.assertIn("cannot write the capture nowhere", self.game("saves").stderr)
        self.assertTrue((self.directory / "sauvé €.tenure").exists())
        self.assertEqual(self.report("sauvé €.tenure")["captures"][0]["frames"], 10)

    @on_windows
    def test_a_path_may_have_a_drive(self):
        path = f"Z:{self.directory.parent}/é.tenure".replace("/", "\\")
        self.game("ends", "return", TENURE_OPTIONS=f"capture={path}:halt_on_error=1")
        self.assertEqual(self.report(path)["captures"][0]["ended"], "exit")

    @on_windows
    def test_the_programs_own_exception_filter_still_runs(self):
        self.assertEqual(self.game("chains_exception_filter", status=None).stdout, "filtered ")
        self.assert_ended("crash")
        self.game("recovers_in_exception_filter")
        self.assert_ended("exit")

    @on_windows
    def test_exit_process_saves(self):
        self.game("calls_exit_process", status=7)
        self.assert_ended("checkpoint")

    @on_windows
    def test_a_save_waits_for_a_reader(self):
        self.game("saves_under_a_reader")
        self.assert_ended("exit", frames=5)

    @on_windows
    def test_ctrl_c_saves(self):
        process = self.start(self.command("game_O0", "waits_for_ctrl_c"),
                             TENURE_OPTIONS="capture=run.tenure:checkpoint_seconds=0")
        self.assertEqual(process.stdout.readline(), "ready\n")
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=120)
        self.assert_ended("checkpoint")


if __name__ == "__main__":
    unittest.main()
