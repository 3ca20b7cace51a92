"""The reference pages say what the engine's tables say."""
import subprocess
from pathlib import Path

from scenario_world import World

ROOT = Path(__file__).resolve().parents[2]


def scenario_pages_are_current(w: World) -> None:
    for page in ("functions", "options"):
        written = subprocess.check_output([ROOT / "build/sanitize/write-reference", page], text=True)
        w.require(f"docs/{page}.md is stale: run ./dev reference", (ROOT / f"docs/{page}.md").read_text() == written)
