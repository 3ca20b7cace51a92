"""Draws docs/performance.svg from the table of queries in docs/performance.md."""
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
ROW = re.compile(r"(?m)^\| ([a-z-]+) \| [\d.]+ \| [\d.]+ \| ([\d.]+) \|")
WIDTH, TOP, LEFT, ROW_HEIGHT, UNIT = 640, 40, 120, 22, 14


def draw(ratios: list[tuple[float, str]]) -> str:
    height = TOP + ROW_HEIGHT * len(ratios) + 10
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="13">',
             f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
             f'<text x="{LEFT}" y="24" font-weight="bold">Times less CPU than Flink, its start-up aside</text>']
    for number, (ratio, name) in enumerate(ratios):
        y, length = TOP + number * ROW_HEIGHT, round(ratio * UNIT)
        lines += [f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{name}</text>',
                  f'<rect x="{LEFT}" y="{y}" width="{length}" height="16" fill="#2a6f97"/>',
                  f'<text x="{LEFT + length + 6}" y="{y + 13}">{ratio}</text>']
    return "\n".join([*lines, "</svg>\n"])


if __name__ == "__main__":
    rows = ROW.findall((DOCS / "performance.md").read_text())
    (DOCS / "performance.svg").write_text(draw(sorted(((float(ratio), name) for name, ratio in rows), reverse=True)))
