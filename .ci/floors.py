"""Print pip constraints that hold each dependency to the lowest version that we allow."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in [*project["dependencies"], *extras["crf"], *extras["dask"]]:
    print(re.sub(r">=([^,]+).*", r"==\1", requirement))
