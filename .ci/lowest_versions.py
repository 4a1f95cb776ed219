"""Print a constraints file that pins each dependency to the lowest version that pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = [needs for name, needs in project["optional-dependencies"].items() if name not in ("dev", "bench")]
for requirement in [*project["dependencies"], *(need for needs in extras for need in needs)]:
    bound = re.match(r"([\w.-]+)(?:\[.*\])?>=([\w.]+)", requirement)
    if not bound:
        raise SystemExit(f"{requirement} has no lower bound in pyproject.toml.")
    print(f"{bound[1]}=={bound[2]}")
