import re
from pathlib import Path

from storyeval.continuity.rules import RULES

PAGE = Path(__file__).parents[3] / "docs" / "reference" / "continuity-offline.md"
ROW = re.compile(r"^\| `(\w+)` \| (\w+)[^|]* \| (.+) \|$", re.MULTILINE)


def test_the_manual_lists_each_rule_as_it_is_declared():
    listed = set(ROW.findall(PAGE.read_text(encoding="utf-8")))
    assert listed == {(rule.name, rule.kind, rule.example) for rule in RULES}
