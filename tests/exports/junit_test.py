"""--format junit, as junitparser reads it."""

from support import HOSTILE, Case, marked_line, need_module

junitparser = need_module("junitparser")


class JUnit(Case):
    def cases(self, *arguments):
        """By class name and outcome. The totals that the file states must be the reader's own."""
        path = self.write("report.xml", self.report("junit", *arguments))
        (suite,) = junitparser.JUnitXml.fromfile(str(path))
        stated = (suite.tests, suite.failures, suite.errors, suite.skipped)
        suite.update_statistics()
        self.assertEqual(stated, (suite.tests, suite.failures, suite.errors, suite.skipped))
        outcome = lambda case: type(case.result[0]).__name__ if case.result else "Passed"
        return {(case.classname, outcome(case)): case for case in suite}

    def test_leaks_and_violations_fail_and_suspects_are_skipped(self):
        cases = self.cases(self.play("misusing"))
        self.assertCountEqual(
            cases,
            [
                ("exported", "Passed"),
                ("textures", "Failure"),
                ("sounds", "Skipped"),
                ("voices", "Failure"),
            ],
        )
        (leak,) = cases["textures", "Failure"].result
        self.assertEqual(
            leak.message,
            "leak: 128 textures, 128.0 KiB, created at "
            f"tests/exports/exported.cpp:{marked_line('every texture')}",
        )
        self.assertIn(f"exported.cpp:{marked_line('the leak')}", leak.text)
        (violation,) = cases["voices", "Failure"].result
        self.assertEqual(violation.message, "double-destroy, 3 times")
        self.assertIn(f"exported.cpp:{marked_line('the violation')}", violation.text)

    def test_a_crash_fails_and_a_short_run_is_an_error(self):
        self.assertIn(("exported", "Failure"), self.cases(self.play("crashing")))
        self.assertCountEqual(self.cases(self.play("short")), [("exported", "Error")])

    def test_what_a_baseline_knows_does_not_fail(self):
        commands = self.every_kind_of_command()
        found = {name: self.cases(*arguments) for name, arguments in commands.items()}
        self.assertCountEqual(found["known"], [("exported", "Passed")])
        self.assertIn(("textures", "Failure"), found["new"])

    def test_hostile_text_stays_text(self):
        for text, shown in (HOSTILE | {"a\uffff\ufffe".encode(): "a??"}).items():
            with self.subTest(text):
                path = self.write("r.xml", self.report("junit", self.play_hostile(text)))
                ((_, leak, violation),) = junitparser.JUnitXml.fromfile(str(path))
                self.assertEqual((leak.classname, violation.classname), (shown, shown))
                self.assertIn(f'such as "{shown}"\n', leak.result[0].text)
                self.assertIn(f"{shown}.cpp:7", violation.result[0].text)
