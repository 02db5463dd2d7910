"""python -m tests.installed PATH/TO/harness: an installed copy must do the main job from an empty folder."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import ROOT
from tests.support.processes import serving

SHARED = ROOT.parent / "shared"

with (
    tempfile.TemporaryDirectory() as folder,
    serving(lambda port: [sys.executable, SHARED / "tools/replay.py", "--port", str(port)], "/stats") as replay,
):
    keyless = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI_", "HARNESS_"))}
    keyless |= {"HARNESS_DATA": str(SHARED / "data"), "OPENAI_BASE_URL": f"{replay}/v1"}

    def harness(*arguments, **env):
        return subprocess.check_output([sys.argv[1], *arguments], cwd=folder, env=keyless | env)

    for suite in ("thesis", "active-prompt", "quickstart"):
        assert json.loads(harness("plan", suite, "--json"))["requests"] > 0
    harness("run", "quickstart", "--limit", "1")
    harness("run", "thesis", OPENAI_API_KEY="unused")
    results = json.loads(Path(folder, "reports/thesis/results.json").read_bytes())
    assert (results["complete"], len(results["cells"])) == (True, 70)
print(f"{sys.argv[1]} works from an empty folder")
