"""Hostile text, as bytes. Each format's own tests check what its reader makes of it."""

import json
import unicodedata

from support import HOSTILE, Case

FORMATS = ["text", "json", "html", "sarif", "junit", "folded"]


class Inert(Case):
    def test_no_format_has_a_control_character_or_invalid_utf8(self):
        captures = [self.play_hostile(text) for text in HOSTILE]
        suppressions = self.write("\x1b[2J\n.supp", "leak:\x1b[2J\u202e unused\n")
        mixed = b"\x1b[2J\r\xff\xe2\x80\xae"
        capture = self.play_hostile(mixed)
        baseline = self.write("old.json", self.report("json", capture, captures[0]))
        commands = [
            [*captures, "--suppressions", suppressions],
            ["diff", capture, b"--from=" + mixed],
            ["--baseline", baseline, *captures[1:]],
            ["--baseline", baseline, capture],
            [self.play("holding", mixed)],
        ]
        for format_name in FORMATS:
            for arguments in commands:
                with self.subTest(format_name, arguments=arguments):
                    characters = set(self.report(format_name, *arguments)) - {"\n"}
                    self.assertEqual(
                        [
                            c
                            for c in characters
                            if unicodedata.category(c) in ("Cc", "Cf", "Zl", "Zp")
                        ],
                        [],
                    )

    def test_text_shows_it_and_gains_no_line(self):
        plain = self.report("text", self.play_hostile(b"plain"))
        for text, shown in HOSTILE.items():
            with self.subTest(text):
                report = self.report("text", self.play_hostile(text))
                self.assertEqual(report.count("\n"), plain.count("\n"))
                for part in [f'such as  "{shown}"', f'pool "{shown}"', f"{shown}.cpp:7  {shown}"]:
                    self.assertIn(part, report)

    def test_json_keeps_it_exactly_or_replaces_what_is_not_utf8(self):
        for text in HOSTILE:
            with self.subTest(text):
                (finding,) = json.loads(self.report("json", self.play_hostile(text)))["findings"]
                self.assertEqual(
                    {finding["pool"], finding["examples"][0]["label"], finding["site"]["function"]},
                    {text.decode(errors="replace")},
                )

    def test_html_gains_no_markup(self):
        plain = self.report("html", self.play("leaking"))
        hostile = self.report("html", *map(self.play_hostile, HOSTILE))
        self.assertEqual(hostile.count("<"), plain.count("<"))
