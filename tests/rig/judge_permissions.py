"""judge_permissions.py FILE: prints what pydantic-ai-backend decides for each case in it, one word a line.

A case is {"ruleset": a preset's name or a ruleset, "questions": [[operation, target], ...]}.
"""

import json
import sys
from pathlib import Path

from pydantic_ai_backends import permissions

for case in json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")):
    if isinstance(case["ruleset"], str):
        ruleset = getattr(permissions, case["ruleset"].upper() + "_RULESET")
    else:
        ruleset = permissions.PermissionRuleset.model_validate(case["ruleset"])
    checker = permissions.PermissionChecker(ruleset)
    for operation, target in case["questions"]:
        print(checker.check_sync(operation, target))
