"""The lookup join itself, on SQLite: its conditions, its caches and its retries."""
from change_feed import ChangeFeed
from scenario_world import Job, Options, World, keyed

FACTS = keyed("id INT, grp INT, qty BIGINT, note STRING, pt AS PROCTIME()")
JOIN = "SELECT {} s.id, d.label FROM src AS s LEFT JOIN dim FOR SYSTEM_TIME AS OF s.pt AS d ON s.grp = d.id"


def rows_of(w: World, query: str) -> list[str]:
    w.sqlite.run("""CREATE TABLE IF NOT EXISTS teams (id INT PRIMARY KEY, label TEXT, league INT);
                    REPLACE INTO teams VALUES (1, 'ants', 1), (2, 'bees', 1), (3, NULL, 2)""")
    dim = w.sqlite.declare(keyed("id INT, label STRING, league INT, shown AS COALESCE(label, '?')"), table="teams", name="dim")
    facts = "CREATE VIEW f AS SELECT *, PROCTIME() AS pt FROM (VALUES (1), (3), (4294967297), (CAST(NULL AS BIGINT))) AS v (id)"
    return [line.removeprefix("+I,") for line in w.sql(f"{dim}; {facts}; {query}").out.splitlines()[1:]]


def scenario_a_wider_probe_matches_only_its_own_value(w: World) -> None:
    """4294967297 cast to INT is 1."""
    assert rows_of(w, "SELECT f.id, label FROM f JOIN dim FOR SYSTEM_TIME AS OF pt ON f.id = dim.id") == ["1,ants", "3,"]


def scenario_computed_columns_are_null_without_a_match(w: World) -> None:
    rows = rows_of(w, "SELECT id, shown FROM f LEFT JOIN dim FOR SYSTEM_TIME AS OF pt USING (id)")
    assert rows == ["1,ants", "3,?", "4294967297,", ","]


def scenario_constants_residuals_and_chains(w: World) -> None:
    rows = rows_of(w, """SELECT f.id, a.label, b.label FROM f
        LEFT JOIN dim FOR SYSTEM_TIME AS OF f.pt AS a ON a.league = 1 AND a.id > f.id
        LEFT JOIN dim FOR SYSTEM_TIME AS OF PROCTIME() AS b ON b.id = a.id - 1 WHERE f.id < 5""")
    assert rows == ["1,bees,ants", "3,,"]


def scenario_hints_that_only_tune_change_no_row(w: World) -> None:
    hints = """SHUFFLE_HASH(d), REPLICATED_SHUFFLE_HASH(d), SKEW(f),
               LOOKUP('table' = 'd', 'async' = 'true', 'output-mode' = 'allow_unordered', 'capacity' = '9', 'shuffle' = 'true')"""
    rows = rows_of(w, f"SELECT /*+ {hints} */ f.id, label FROM f JOIN dim FOR SYSTEM_TIME AS OF pt AS d ON f.id = d.id")
    assert rows == ["1,ants", "3,"]


def scenario_a_key_or_a_condition_that_fails_is_a_dead_letter(w: World) -> None:
    query = """SET 'execution.dead-letter.path' = 'letters.json';
               SELECT n, d.id FROM (VALUES (0), (1), (2), (3)) AS v (n)
               JOIN dim FOR SYSTEM_TIME AS OF PROCTIME() AS d ON d.id = 3 / n AND 1 / (n - d.id - 1) < 9"""
    assert rows_of(w, query) == ["1,3", "3,1"]
    assert len((w.folder / "letters.json").read_text().splitlines()) == 2


def scenario_many_batches_keep_their_order(w: World) -> None:
    w.sqlite.run("CREATE TABLE teams (id INT, label TEXT); CREATE INDEX by_id ON teams (id)")
    w.sqlite.insert("teams", [(n % 1000, "x") for n in range(7000)])
    w.write("in.csv", "".join(f"{n},{n * 7 % 1100}\n" for n in range(6000)))
    outcome = w.sql(f"""{w.sqlite.declare("id INT, label STRING", table="teams", name="dim")};
        CREATE TABLE src (id INT, grp INT, pt AS PROCTIME())
        WITH ('connector' = 'filesystem', 'path' = 'in.csv', 'format' = 'csv'); {JOIN.format("")}""")
    wanted = "".join(f"+I,{n},x\n" * 7 if n * 7 % 1100 < 1000 else f"+I,{n},\n" for n in range(6000))
    assert outcome.out == "op,id,label\n" + wanted


def follow(w: World, options: Options, hint: str = "") -> tuple[ChangeFeed, Job]:
    feed = ChangeFeed(w.folder, w.sqlite)
    w.sqlite.run("CREATE TABLE teams (id INT PRIMARY KEY, label TEXT)")
    w.sqlite.insert("teams", [(n, "old") for n in (1, 2, 3)])
    dim = w.sqlite.declare(keyed("id INT, label STRING"), options, "teams", "dim")
    return feed, w.start(feed.declare(FACTS), dim, JOIN.format(hint))


def label_of(w: World, feed: ChangeFeed, job: Job, team: int) -> str | None:
    key = len(feed.rows) + 1
    feed.put((key, team, 0, ""))
    w.wait("the row did not come", lambda: len(job.changes()) == key)
    return job.changes()[-1][2]


def scenario_lru_evicts_the_key_used_longest_ago(w: World) -> None:
    feed, job = follow(w, {"lookup.cache": "PARTIAL", "lookup.partial-cache.max-rows": 2})
    assert [label_of(w, feed, job, team) for team in (1, 2, 1, 3)] == ["old"] * 4
    w.sqlite.run("UPDATE teams SET label = 'new'")
    assert [label_of(w, feed, job, team) for team in (1, 3, 2)] == ["old", "old", "new"]
    job.stop()


def scenario_a_miss_is_retried_if_the_hint_says_so(w: World) -> None:
    retry = "'retry-predicate' = 'lookup_miss', 'retry-strategy' = 'fixed_delay', 'fixed-delay' = '100ms'"
    feed, job = follow(w, {}, f"/*+ LOOKUP('table' = 'd', {retry}, 'max-attempts' = '20') */")
    assert label_of(w, feed, job, 1) == "old"
    feed.put((2, 4, 0, ""), (3, 1, 0, ""), (4, 5, 0, ""))
    w.sleep(0.4)
    w.sqlite.insert("teams", [(4, "late")])
    w.expect_changes(job, [("+I", 1, "old"), ("+I", 2, "late"), ("+I", 3, "old"), ("+I", 4, None)])
    job.stop()
