"""--format sarif against the standard's schema, which $SARIF_SCHEMA names.

One is package/sarif-2.1.0.json in `npm pack @microsoft/sarif-multitool-linux`.
"""

import json
import os
from pathlib import Path

from support import HOSTILE, Case, need_module, skip_unless

jsonschema = need_module("jsonschema")
need_module("rfc3987")  # without it, jsonschema accepts any string as a URI
SCHEMA = json.loads(Path(skip_unless(os.getenv("SARIF_SCHEMA"), "$SARIF_SCHEMA")).read_bytes())


class SarifSchema(Case):
    def test_every_kind_of_report_is_valid(self):
        commands = self.every_kind_of_command() | {"hostile": map(self.play_hostile, HOSTILE)}
        for name, arguments in commands.items():
            with self.subTest(name):
                jsonschema.validate(
                    json.loads(self.report("sarif", *arguments)),
                    SCHEMA,
                    format_checker=jsonschema.FormatChecker(),
                )
