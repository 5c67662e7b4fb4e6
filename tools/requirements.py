"""Print the dependencies for `pip install -r`, which installs them without compiling the core.

`dev` prints all that development needs. `oldest` pins each to the oldest version that is allowed.
"""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
needed = project["dependencies"] + extras["dask"] + extras["parquet"] + extras["test"]
lists = {
    "dev": needed + [each for each in extras["dev"] if not each.startswith("tracesym[")],
    "oldest": [each.replace(">=", "==") for each in needed],
}
print("\n".join(lists[sys.argv[1]]))
