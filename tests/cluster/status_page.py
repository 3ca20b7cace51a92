"""What --http serves, as Chromium and Prometheus's own checker see it."""
import subprocess
from html.parser import HTMLParser

import main_job
from scenario_world import World
from status_client import Status, chromium

NAME = "<script>document.title='ran'</script><img src=x>\"\\"


class Page(HTMLParser):
    def __init__(self, dom: str) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.texts: list[str] = []
        self.feed(dom)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tags.append(tag)

    def handle_data(self, data: str) -> None:
        self.texts.append(data)


def start_with_odd_names(w: World) -> Status:
    table = NAME.replace(".", "_")
    w.source.create_items(1234, table=f"`{table}`")
    w.write("job.sql", f"""SET 'pipeline.name' = '{NAME.replace("'", "''")}'; {w.cdc(table="<.*")};
                           CREATE TABLE `{NAME}` (grp INT, n BIGINT) WITH ('connector' = 'blackhole');
                           INSERT INTO `{NAME}` SELECT grp, COUNT(*) FROM src GROUP BY grp;""")
    status = Status(w, w.spawn("run", "job.sql", "--http", "0", "--checkpoint-dir", "c").stderr)
    w.wait("it has no history or checkpoint", lambda: status.job().get("history") and status.job()["checkpoints"]
           and status.job()["rows_read"] == 1234)
    return status


def scenario_the_page_shows_the_job_and_names_stay_text(w: World) -> None:
    page = Page(chromium(w, start_with_odd_names(w).url, "--dump-dom"))
    assert page.tags.count("script") == 1 and "img" not in page.tags and "ran" not in page.texts, page.texts
    assert "polyline" in page.tags
    for text in (NAME, "shop." + NAME.replace(".", "_"), "1,234 rows", "done", "MysqlCdcSource", "Aggregate", "State",
                 "Checkpoints", "Rows per second"):
        assert text in page.texts, (text, page.texts[-90:])


def scenario_promtool_accepts_the_metrics(w: World) -> None:
    main_job.create_tables(w)
    main_job.add_orders(w, 4, 20)
    enriching = Status(w, main_job.start(w, "--http", "0").stderr)
    main_job.expect_join(w)
    for status, family in ((enriching, "millrace_hit_count_total"), (start_with_odd_names(w), "millrace_state_bytes")):
        metrics = status.request("metrics")[1]
        done = subprocess.run(["promtool", "check", "metrics"], input=metrics, capture_output=True, text=True, check=False)
        assert family in metrics and (done.returncode, done.stdout + done.stderr) == (0, ""), done
