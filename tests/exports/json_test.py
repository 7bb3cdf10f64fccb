"""--format json against docs/report.schema.json."""

import json

from support import HOSTILE, ROOT, Case, need_module

jsonschema = need_module("jsonschema")
SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())


def closed(schema):
    """The published schema allows later fields. Here a field that it lacks is a fault."""
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if schema.get("type") == "object" else {}
    return {key: closed(value) for key, value in schema.items()} | extra


def names_in(value, key=None):
    """The keys of all objects, or of all those that are the value of `key`."""
    if isinstance(value, list):
        return set().union(*(names_in(item, key) for item in value))
    if not isinstance(value, dict):
        return set()
    return set(value.get(key, ()) if key else value) | names_in(list(value.values()), key)


class Schema(Case):
    validator = jsonschema.Draft202012Validator(closed(SCHEMA))

    def test_is_a_schema(self):
        self.validator.check_schema(SCHEMA)

    def test_has_the_fields_of_real_reports_and_no_others(self):
        seen = set()
        for name, arguments in self.every_kind_of_command().items():
            with self.subTest(name):
                report = json.loads(self.report("json", *arguments))
                self.validator.validate(report)
                seen |= names_in(report)
        self.assertEqual(names_in(SCHEMA, "properties"), seen)

    def test_allows_hostile_text(self):
        captures = map(self.play_hostile, HOSTILE)
        self.validator.validate(json.loads(self.report("json", *captures)))

    def test_refuses_a_wrong_finding(self):
        report = json.loads(self.report("json", self.play("leaking")))
        for wrong in [{"verdict": "bad"}, {"count": "1"}, {"fingerprint": "x"}, {"site": {}}]:
            with self.subTest(wrong):
                findings = [report["findings"][0] | wrong]
                self.assertFalse(self.validator.is_valid(report | {"findings": findings}))
