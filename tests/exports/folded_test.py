"""--format folded, as flamegraph.pl reads it."""

import os
import shutil
import subprocess
from xml.etree import ElementTree

from support import HOSTILE, Case, skip_unless

PLACES = os.environ["PATH"] + ":/usr/share/perl5/Devel/NYTProf"
FLAMEGRAPH = skip_unless(shutil.which("flamegraph.pl", os.F_OK, PLACES), "flamegraph.pl")


class Folded(Case):
    def boxes(self, *arguments):
        """The name and weight of each box that is drawn."""
        done = subprocess.run(
            ["perl", FLAMEGRAPH, "--countname=bytes", "--minwidth=0"],
            check=True,
            input=self.report("folded", *arguments).encode(),
            capture_output=True,
        )
        self.assertEqual(done.stderr, b"")  # where it counts the lines that it could not read
        titles = ElementTree.fromstring(done.stdout).iterfind(".//{*}title")
        pairs = (title.text.rsplit(" bytes, ", 1)[0].rsplit(" (", 1) for title in titles)
        return [(name, int(weight.replace(",", ""))) for name, weight in pairs]

    def test_findings_are_weighed_in_bytes(self):
        boxes = self.boxes(self.play("leaking"))
        for box in [
            ("all", 128 * 1024 + 1200),
            ("textures", 128 * 1024),
            ("sounds", 1200),
            ("make_texture", 128 * 1024),
        ]:
            self.assertIn(box, boxes)

    def test_a_stack_runs_from_the_pool_to_the_site(self):
        self.assertRegex(
            self.report("folded", "--pool=textures", self.play("leaking")),
            r"\Atextures;main;[^;]*game;[^;]*draw_score;make_texture 131072\n\Z",
        )

    def test_needs_no_symbols(self):
        self.assertIn(("make_texture", 128 * 1024), self.boxes(self.play_without_symbols()))

    def test_hostile_text_adds_no_line_frame_or_weight(self):
        plain = self.boxes(self.play_hostile(b"plain"))
        for text in HOSTILE:
            with self.subTest(text):
                boxes = self.boxes(self.play_hostile(text))
                self.assertEqual([weight for _, weight in boxes], [weight for _, weight in plain])
