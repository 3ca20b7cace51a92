"""Checks that each folder of src/ includes only itself and those before it in meson.build's `layers`."""
import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'\s*#\s*include\s+"(([^"/]+)/[^"]+)"')


def read_layers() -> list[str]:
    listing = re.findall(r"(?ms)^layers = (\[.*?\])", (ROOT / "meson.build").read_text())[0]
    return list(ast.literal_eval(listing))


def faults(path: Path, layers: list[str]) -> Iterator[str]:
    own = path.relative_to(ROOT / "src").parts[0]
    if own not in layers:
        yield f"{path.relative_to(ROOT)}: src/{own} is not among the layers of meson.build"
        return
    forbidden = ["..", *layers[layers.index(own) + 1:]]
    for number, line in enumerate(path.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        if include and include[2] in forbidden and not (ROOT / include[1]).exists():  # The data in catalog/ is for all.
            yield f"{path.relative_to(ROOT)}:{number}: {own} may not include from {include[2]}/"


def main() -> int:
    layers = read_layers()
    sources = sorted(path for path in (ROOT / "src").rglob("*") if path.suffix in (".c", ".h", ".cc", ".def"))
    found = [fault for path in sources for fault in faults(path, layers)]
    for fault in found:
        print(fault)
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
