"""The types in the page's JSDoc comments."""

import shutil
import subprocess
import unittest

from support import ROOT, skip_unless

TSC = skip_unless(shutil.which("tsc"), "tsc")


class Types(unittest.TestCase):
    def test_check_strictly(self):
        subprocess.run([TSC, "-p", ROOT / "tools/leakreport/page"], check=True)
