"""What --format sarif says. sarif_schema_test.py checks that it is SARIF."""

import json
import re
from urllib.parse import unquote_to_bytes

from support import HOSTILE, Case, marked_line


def line_of(location):
    return location["physicalLocation"]["region"]["startLine"]


class Sarif(Case):
    def run_of(self, *arguments):
        (run,) = json.loads(self.report("sarif", *arguments))["runs"]
        rules = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
        for result in run["results"]:
            self.assertIn(result["ruleId"], rules)
            self.assertIn("physicalLocation", result["locations"][0])
        return run

    def test_results_point_at_their_lines(self):
        capture = self.play("misusing")
        results = self.run_of(capture)["results"]
        self.assertEqual(
            [(r["ruleId"], r["level"], line_of(r["locations"][0])) for r in results],
            [
                ("leak", "error", marked_line("every texture")),
                ("suspect", "note", marked_line("the suspect")),
                ("double-destroy", "error", marked_line("the violation")),
            ],
        )
        leak = results[0]
        self.assertEqual(
            leak["locations"][0]["physicalLocation"]["artifactLocation"],
            {"uri": "tests/exports/exported.cpp", "uriBaseId": "%SRCROOT%"},
        )
        self.assertEqual(
            line_of(leak["stacks"][0]["frames"][1]["location"]), marked_line("the leak")
        )
        finding = json.loads(self.report("json", capture))["findings"][0]
        self.assertEqual(leak["partialFingerprints"], {"tenure/v1": finding["fingerprint"]})

    def test_holders_and_requests_are_related_locations(self):
        results = self.run_of(self.play("holding", "nodes"))["results"]
        related = {line_of(place) for r in results for place in r.get("relatedLocations", [])}
        self.assertLessEqual(set(map(marked_line, ["the holder", "the request"])), related)

    def test_a_crash_is_a_result_and_a_short_run_is_a_notification(self):
        self.assertEqual(self.run_of(self.play("crashing"))["results"][-1]["ruleId"], "crash")
        run = self.run_of(self.play("short"))
        self.assertEqual(run["results"], [])
        (note,) = run["invocations"][0]["toolExecutionNotifications"]
        self.assertIn("too short to judge", note["message"]["text"])

    def test_a_comparison_gives_only_what_is_new(self):
        results = self.run_of("diff", self.play("repaired"), self.play("misusing"))["results"]
        self.assertEqual(
            [(result["ruleId"], result["baselineState"]) for result in results],
            [("leak", "new"), ("double-destroy", "new")],
        )

    def test_hostile_text_makes_no_link_or_placeholder(self):
        escape = re.compile(r"\\([\\\[\]])|(\{)\{|(\})\}")
        for text, shown in HOSTILE.items():
            with self.subTest(text):
                leak, violation = self.run_of(self.play_hostile(text))["results"]
                for message in (leak["message"]["text"], violation["message"]["text"]):
                    self.assertNotRegex(escape.sub("", message), r"[\\\[\]{}]")
                    self.assertIn(f'pool "{shown}"', escape.sub(r"\1\2\3", message))
                uri = leak["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
                self.assertRegex(uri, r"\A[\w%/.-]+\Z")
                self.assertEqual(unquote_to_bytes(uri), text + b".cpp")
