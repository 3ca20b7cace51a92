"""Remakes docs/shell.svg and docs/status-page.png from a running engine: ./dev pictures."""
import itertools
import sys
from html import escape
from pathlib import Path

import main_job
from scenario_servers import ROOT
from scenario_world import World
from status_client import Status, chromium
from terminal import MORE, PROMPT, Terminal, shell

CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 18, 14
COLOURS = {"red": "#ff7a80", "green": "#45cc9c", "brown": "#f2b04e", "blue": "#62a8ff", "cyan": "#5fd0dc"}
LIVE_QUERY = "SELECT status, COUNT(*) AS orders, SUM(amount) AS total FROM orders GROUP BY status;"


def pane(terminal: Terminal, top: int) -> list[str]:
    texts = []
    for y in range(terminal.screen.lines):
        cells = [(x, terminal.screen.buffer[y][x]) for x in range(terminal.screen.columns)]
        for (colour, bold, blank), run in itertools.groupby(cells, lambda c: (c[1].fg, c[1].bold, c[1].data == " ")):
            word = list(run)
            if not blank:
                weight = ' font-weight="bold"' if bold else ""
                fill = f' fill="{COLOURS[colour]}"' if colour in COLOURS else ""
                texts.append(f'<text x="{MARGIN + word[0][0] * CELL_WIDTH:.1f}" y="{(top + y + 1) * CELL_HEIGHT + 8}"'
                             f'{fill}{weight}>{escape("".join(cell.data for _, cell in word))}</text>')
    return texts


def draw_shell(world: World) -> str:
    """The prompt, and below it the screen that the last statement opens."""
    columns = "id BIGINT, status STRING, amount DECIMAL(10, 2), PRIMARY KEY (id) NOT ENFORCED"
    world.write("tables.sql", world.cdc(columns, table="orders").replace("TABLE src", "TABLE orders") + ";")
    rows, width = 13, 84
    with shell(world, "-i", "tables.sql", size=(rows, width)) as terminal:
        terminal.enter("DESCRIBE orders;", PROMPT)
        first, second = LIVE_QUERY.split(" FROM ")
        terminal.enter(first, MORE)
        terminal.press(f"FROM {second}")
        terminal.shows("BY status;")
        texts = pane(terminal, 0)
        terminal.press("\n")
        terminal.shows("SHIPPED")
        texts += pane(terminal, rows + 1)
    size = f'width="{width * CELL_WIDTH + 2 * MARGIN:.0f}"'
    heights = [(rows + 1) * CELL_HEIGHT - 4, (rows + 1) * CELL_HEIGHT]
    panes = [f'<rect y="{n * heights[1]}" {size} height="{height}" rx="6" fill="#10151b"/>' for n, height in enumerate(heights)]
    head = (f'<svg xmlns="http://www.w3.org/2000/svg" {size} height="{2 * heights[1]}" fill="#e4eaf0" '
            'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14">')
    return "\n".join([head, *panes, *texts, "</svg>\n"])


def photograph_page(world: World, path: Path) -> None:
    status = Status(world, main_job.start(world, "--http", "0").stderr)
    main_job.expect_join(world)
    batches = itertools.count(1)

    def add_some() -> None:
        first = next(batches) * 10_000
        main_job.add_orders(world, first, first + 20 + first // 10_000 % 90)

    with world.repeating(add_some, 0.05):
        world.wait("the job has no history", lambda: len(status.job()["history"]) >= 30)
        chromium(world, status.url, f"--screenshot={path}", "--window-size=1100,760")


def main() -> None:
    with main_job.own_world(Path(sys.argv[1])) as world:
        main_job.create_tables(world)
        main_job.add_orders(world, 4, 5000)
        world.source.run("UPDATE orders SET status = ELT(id % 7 DIV 2 + 1, 'NEW', 'PAID', 'SHIPPED', 'RETURNED')")
        (ROOT / "docs/shell.svg").write_text(draw_shell(world))
        photograph_page(world, ROOT / "docs/status-page.png")


if __name__ == "__main__":
    main()
