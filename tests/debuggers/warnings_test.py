"""What the compilers say of warnings.cpp."""

import re
import subprocess
import unittest

from marks import HERE, lines_marked


class Warnings(unittest.TestCase):
    def expect(self, compiler, marks):
        wanted = {number for mark in marks for number in lines_marked("warnings.cpp", mark)}
        self.assertTrue(wanted)
        # An install's headers are system headers, and a checkout's are not.
        for flags in ["-DTENURE_DEBUG=1", "-isystem"], ["-I"]:
            command = [compiler, "-std=c++20", "-Wall", "-Wextra", "-fsyntax-only", *flags]
            command += [HERE / "../../include", HERE / "warnings.cpp"]
            result = subprocess.run(command, capture_output=True, encoding="utf-8")
            self.assertEqual(result.returncode, 0, result.stderr)
            warned = re.findall(r":(\d+):\d+: warning:", result.stderr)
            self.assertEqual(set(map(int, warned)), wanted, result.stderr)

    def test_gcc(self):
        self.expect("g++", ["both"])

    def test_clang(self):
        self.expect("clang++", ["both", "clang"])
