"""Queries from job files, with answers that are worked out by hand."""
import csv
import io

from scenario_world import World

EVENTS = """1,a,10,2,2024-01-01 00:00:01
2,a,30,2,2024-01-01 00:00:05
3,b,20,1,2024-01-01 00:00:05
4,a,30,2,2024-01-01 00:00:05
5,b,20,1,2024-01-01 00:00:14
6,c,,1,2024-01-01 00:00:15
"""
TABLE = """CREATE TABLE e (id INT, k STRING, v INT, n INT, ts TIMESTAMP(3), pt AS PROCTIME(),
                           WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
           WITH ('connector' = 'filesystem', 'path' = 'e.csv', 'format' = 'csv', 'csv.null-literal' = '');"""
WINDOWS = "TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '10' SECOND)"


def final_rows(w: World, query: str) -> list[str]:
    w.write("e.csv", EVENTS)
    rows = []
    for op, *values in list(csv.reader(io.StringIO(w.sql(TABLE + query).out)))[1:]:
        (rows.append if op.startswith("+") else rows.remove)(",".join(values))
    return sorted(rows)


def leaders(w: World, order: str, limit: str = "= 1", rows: str = "e", partition: str = "k") -> str:
    numbered = f"SELECT *, ROW_NUMBER() OVER (PARTITION BY {partition} ORDER BY {order}) AS place FROM {rows}"
    return " ".join(final_rows(w, f"SELECT id FROM ({numbered}) WHERE place {limit}"))


def scenario_of_equal_event_times_the_latest_row_is_the_last_to_come(w: World) -> None:
    assert leaders(w, "ts DESC") == "4 5 6"


def scenario_processing_time_breaks_ties_by_arrival(w: World) -> None:
    assert leaders(w, "v DESC, pt DESC") == "4 5 6"
    assert leaders(w, "v DESC, pt") == "2 3 6"
    assert leaders(w, "ts DESC, pt") == "2 5 6"
    assert leaders(w, "pt DESC", rows=WINDOWS, partition="window_start, window_end") == "4 6"
    assert leaders(w, "v DESC, pt DESC", rows=WINDOWS, partition="window_start, window_end") == "4 5"


def scenario_a_column_limits_a_top_n(w: World) -> None:
    assert leaders(w, "v, id", "<= n") == "1 2 3 6"
    assert leaders(w, "pt DESC", "<= n") == "2 4 5 6"


def scenario_timestampadd_bounds_an_interval_join(w: World) -> None:
    join = """SELECT a.id, b.id FROM e AS a LEFT JOIN e AS b
              ON a.k = b.k AND b.ts > TIMESTAMPADD(SECOND, -9, a.ts) AND b.ts < TIMESTAMPADD({}, 0, a.ts)"""
    for unit, operator in (("MINUTE", "IntervalJoin"), ("MONTH", " Join")):
        assert final_rows(w, join.format(unit)) == ["1,", "2,1", "3,", "4,1", "5,", "6,"]
        assert operator in w.sql(f"{TABLE} EXPLAIN {join.format(unit)}").out


def scenario_unnest_repeats_what_collect_has_counted(w: World) -> None:
    collected = "SELECT k, x FROM (SELECT k, COLLECT(v) AS m FROM e GROUP BY k)"
    values = ["a,10", "a,30", "a,30", "b,20", "b,20"]
    assert final_rows(w, f"{collected} CROSS JOIN UNNEST(m) AS t (x)") == values
    assert final_rows(w, f"{collected} LEFT JOIN UNNEST(m) AS t (x) ON TRUE") == [*values, "c,"]
    pairs = "SELECT x, y FROM (SELECT COLLECT(ROW(v, n)) AS m FROM e WHERE id < 5), UNNEST(m) AS t (x, y)"
    assert final_rows(w, pairs) == ["10,2", "20,1", "30,2", "30,2"]
