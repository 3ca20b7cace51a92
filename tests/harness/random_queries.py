"""Random queries of joins, aggregates, subqueries and ranks, each also in SQLite's dialect.

Every table and query has the columns i BIGINT, j BIGINT and s STRING, so any can feed any other. A ranking sorts by all
three, so that rows which tie are alike and the answer does not depend on the order of arrival.
"""
import random
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Query:
    ours: str
    sqlite: str
    unique: bool = False  # No two rows of the final table have the same i.


def compose(template: str, *inputs: Query, unique: bool = False, sqlite: str | None = None) -> Query:
    """{0} and {1} stand for the inputs."""
    return Query(template.format(*(f"({query.ours})" for query in inputs)),
                 (sqlite or template).format(*(f"({query.sqlite})" for query in inputs)), unique)


class RandomQueries:
    def __init__(self, dice: random.Random, tables: dict[str, bool]) -> None:
        """`tables` says of each table whether i is its key."""
        self._dice, self._tables = dice, tables

    def query(self, depth: int) -> Query:
        if depth == 0:
            name = self._one(*self._tables)
            return compose(f"SELECT i, j, s FROM {name}", unique=self._tables[name])
        makers: list[Callable[[Query, Query], Query]] = [
            self._calc, self._join, self._join, self._join, self._lookup, self._group, self._group, self._total,
            self._rollup, self._set, self._test, self._test, self._scalar, self._rank, self._rank, self._limit]
        return self._dice.choice(makers)(self.query(depth - 1), self.query(self._dice.randrange(depth)))

    def _one(self, *choices: str) -> str:
        return self._dice.choice(choices)

    def _filter(self, table: str) -> str:
        return self._one("{0}.j > 1", "{0}.i <> 2", "{0}.s <> 'a'", "{0}.j IS NULL", "{0}.s IS NOT NULL",
                         "({0}.i < 4 OR {0}.j IS NULL)", "COALESCE({0}.j, 0) < 3", "{0}.j IN (0, 2, 3)").format(table)

    def _maybe_where(self, *tables: str) -> str:
        return self._one("", "", f" WHERE {self._filter(self._one(*tables))}")

    def _match(self) -> str:
        key = self._one("x.i = y.i", "x.j = y.i", "x.i = y.j", "x.j = y.j", "x.s = y.s", "x.j + 1 = y.i",
                        "x.j IS NOT DISTINCT FROM y.j", "x.i = y.i AND x.s = y.s", "x.i < y.j")
        return key + self._one("", "", "", " AND x.j <> y.j", " AND x.i >= y.i", f" AND {self._filter('x')}",
                               f" AND {self._filter('y')}", " OR x.s = y.s")

    def _calc(self, source: Query, _: Query) -> Query:
        first, second = self._one("i", "i", "j", "i + j"), self._one("j", "i", "COALESCE(j, 0)", "j * 2 - i")
        return compose(f"SELECT {first} AS i, {second} AS j, s FROM {{0}} AS x{self._maybe_where('x')}", source,
                       unique=source.unique and first == "i")

    def _join(self, left: Query, right: Query) -> Query:
        outputs = (f"{self._one('x.i', 'y.i', 'COALESCE(x.i, y.i)')} AS i, {self._one('x.j', 'y.j', 'y.i')} AS j, "
                   f"{self._one('x.s', 'y.s')} AS s")
        kind = self._one("INNER", "LEFT", "RIGHT", "FULL")
        return compose(f"SELECT {outputs} FROM {{0}} AS x {kind} JOIN {{1}} AS y ON {self._match()}"
                       f"{self._maybe_where('x', 'y')}", left, right)

    def _lookup(self, left: Query, right: Query) -> Query:
        """A join that keeps the key of its left side, if both have one."""
        return compose(f"SELECT x.i, y.j, {self._one('x', 'y')}.s FROM {{0}} AS x {self._one('', 'LEFT')} JOIN {{1}} AS y "
                       f"ON x.{self._one('i', 'j')} = y.i", left, right, unique=left.unique and right.unique)

    def _number(self) -> str:
        call = self._one("COUNT(*)", "COUNT(j)", "COUNT(DISTINCT s)", "COUNT(DISTINCT j)", "SUM(j)", "SUM(DISTINCT j)",
                         "MIN(j)", "MAX(i)")
        return call + self._one("", "", f" FILTER (WHERE {self._filter('x')})")

    def _group(self, source: Query, _: Query) -> Query:
        key, text = self._one("i", "j", "j + 1"), self._one("MIN(s)", "MAX(s)", "s")
        having = self._one("", "", f" HAVING {self._number()} > 1")
        return compose(f"SELECT {key} AS i, {self._number()} AS j, {text} AS s FROM {{0}} AS x "
                       f"GROUP BY {key.replace('j', 'x.j')}{', s' if text == 's' else ''}{having}", source, unique=text != "s")

    def _total(self, source: Query, _: Query) -> Query:
        """On a stream there is no row for no input, so HAVING takes SQLite's away too."""
        return compose(f"SELECT {self._number()} AS i, {self._number()} AS j, MAX(s) AS s FROM {{0}} AS x "
                       "HAVING COUNT(*) > 0", source, unique=True)

    def _rollup(self, source: Query, _: Query) -> Query:
        number = self._number()
        levels = [f"SELECT i, {number} AS j, s FROM {{0}} AS x GROUP BY i, s",
                  f"SELECT i, {number}, NULL FROM {{0}} AS x GROUP BY i",
                  f"SELECT NULL, {number}, NULL FROM {{0}} AS x HAVING COUNT(*) > 0"]
        return compose(f"SELECT i, {number} AS j, s FROM {{0}} AS x GROUP BY ROLLUP (i, s) HAVING COUNT(*) > 0", source,
                       sqlite=" UNION ALL ".join(levels))

    def _set(self, left: Query, right: Query) -> Query:
        operation = self._one("UNION", "UNION ALL", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL")
        sides = [f"SELECT j AS i, j, s FROM {{{side}}}" for side in (0, 1)]
        if operation not in ("INTERSECT ALL", "EXCEPT ALL"):
            return compose(f" {operation} ".join(sides), left, right)
        numbered = [f"SELECT *, ROW_NUMBER() OVER (PARTITION BY j, s) FROM ({side})" for side in sides]
        return compose(f" {operation} ".join(sides), left, right,
                       sqlite=f"SELECT i, j, s FROM ({operation.removesuffix('ALL').join(f' {side} ' for side in numbered)})")

    def _test(self, outer: Query, inner: Query) -> Query:
        where = self._one("", f" WHERE {self._match()}")
        test = self._one("", "NOT ") + self._one(
            f"EXISTS (SELECT 1 FROM {{1}} AS y WHERE {self._match()})",
            f"EXISTS (SELECT y.s FROM {{1}} AS y{where} GROUP BY y.s HAVING COUNT(*) > 1)",
            f"x.j IN (SELECT y.{self._one('i', 'j')} FROM {{1}} AS y{where})",
            f"x.j IN (SELECT MAX(y.j) FROM {{1}} AS y{where} GROUP BY y.s)",
            f"(x.j, x.s) IN (SELECT y.j, y.s FROM {{1}} AS y{where})")
        return compose(self._one(
            f"SELECT i, j, s FROM {{0}} AS x WHERE {test}",
            f"SELECT i, j, s FROM {{0}} AS x WHERE {test} {self._one('AND', 'OR')} {self._filter('x')}",
            f"SELECT i, j, CASE WHEN {test} THEN 'a' WHEN NOT ({test}) THEN 'b' END AS s FROM {{0}} AS x",
        ), outer, inner, unique=outer.unique)

    def _scalar(self, outer: Query, inner: Query) -> Query:
        call = self._one("COUNT(*)", "COUNT(y.j) + 1", "MAX(y.j)", "COALESCE(SUM(y.i), 7)")
        value = self._one(f"(SELECT {call} FROM {{1}} AS y WHERE {self._match()})", "(SELECT MIN(y.j) FROM {1} AS y)",
                          f"(SELECT y.j FROM {{1}} AS y WHERE {self._match()} ORDER BY y.j DESC LIMIT 1)")
        return compose(self._one(f"SELECT i, {value} AS j, s FROM {{0}} AS x",
                                 f"SELECT i, j, s FROM {{0}} AS x WHERE j >= {value}"), outer, inner, unique=outer.unique)

    def _order(self, count: int = 3) -> str:
        return ", ".join(column + self._one("", " DESC") + self._one("", "", " NULLS FIRST", " NULLS LAST")
                         for column in self._dice.sample("ijs", count))

    def _rank(self, source: Query, _: Query) -> Query:
        function = self._one("ROW_NUMBER", "ROW_NUMBER", "ROW_NUMBER", "RANK", "DENSE_RANK")
        partition = self._one("PARTITION BY i", "PARTITION BY j", "PARTITION BY s", "")
        order = self._order(3 if function == "ROW_NUMBER" else self._dice.randint(1, 2))
        places = self._one("= 1", "= 1", "<= 3", "= 2", "BETWEEN 2 AND 4", "< 200")
        first = self._one("i", "i", "place")
        one_each = function == "ROW_NUMBER" and (
            partition == "" if first == "place" else partition == "PARTITION BY i" and places.startswith("="))
        return compose(f"SELECT {first} AS i, {self._one('j', 'place')} AS j, s FROM (SELECT *, {function}() OVER "
                       f"({partition} ORDER BY {order}) AS place FROM {{0}}) AS x WHERE place {places}"
                       f"{self._one('', '', ' AND ' + self._filter('x'))}", source,
                       unique=one_each or (source.unique and first == "i"))

    def _limit(self, source: Query, _: Query) -> Query:
        return compose(f"SELECT i, j, s FROM {{0}} ORDER BY {self._order()} LIMIT {self._dice.randint(1, 9)}"
                       f"{self._one('', ' OFFSET 2')}", source, unique=source.unique)
