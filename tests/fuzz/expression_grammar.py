"""Random typed expressions over random columns.

A form is SQL with holes: `{int}` takes an expression of that sort, and `{!unit}` one of a list of words.
The forms steer clear of what docs/flink-differences.md lists, and mostly of what fails a job.
"""
import json
import random
import re
from collections.abc import Callable
from datetime import datetime, timedelta

COLUMNS = {
    "small": {"ti": "TINYINT", "si": "SMALLINT"},
    "int": {"i": "INT", "j": "INT"},
    "count": {"k": "INT", "l": "INT"},
    "bigint": {"b": "BIGINT", "c": "BIGINT"},
    "decimal": {"n": "DECIMAL(7, 2)", "o": "DECIMAL(18, 6)", "w": "DECIMAL(38, 10)"},
    "float": {"f": "FLOAT"},
    "double": {"d": "DOUBLE", "g": "DOUBLE"},
    "bool": {"p": "BOOLEAN", "q": "BOOLEAN"},
    "text": {"s": "STRING", "t": "STRING", "u": "STRING"},
    "numeral": {"num": "STRING"},
    "time_text": {"tt": "STRING"},
    "url": {"link": "STRING"},
    "json": {"doc": "STRING"},
    "date": {"d1": "DATE", "d2": "DATE"},
    "time": {"tm": "TIME"},
    "timestamp": {"t1": "TIMESTAMP(3)", "t2": "TIMESTAMP(3)"},
    "instant": {"lz": "TIMESTAMP_LTZ(3)"},
    "ints": {"a1": "ARRAY<INT>", "a2": "ARRAY<INT>"},
    "texts": {"ws": "ARRAY<STRING>"},
    "map": {"m": "MAP<STRING, INT>"},
    "row": {"r": "ROW<x INT, y STRING>"},
}

LITERALS = {
    "int": ["0", "1", "2", "-3", "10", "1000", "2147483647"],
    "count": ["0", "1", "2", "3", "5"],
    "bigint": ["3000000000", "-9000000000000"],
    "decimal": ["0.92", "1.5", "-2.25", "100.000", "0.001"],
    "double": ["1e0", "2.5e0", "-1.5e3", "1e-4"],
    "bool": ["TRUE", "FALSE"],
    "text": ["'a'", "'b'", "'ab'", "','", "'é'", "'Hello'"],
    "date": ["DATE '2024-02-29'", "DATE '1999-12-31'"],
    "timestamp": ["TIMESTAMP '2024-01-31 23:59:59.999'"],
    "ints": ["ARRAY[1, 2, 3]"],
}

WORDS = {
    "cmp": ["=", "<>", "<", "<=", ">", ">="],
    "op": ["+", "-", "*"],
    "not": ["", "NOT"],
    "extreme": ["GREATEST", "LEAST"],
    "whole": ["FLOOR", "CEIL"],
    "round": ["ROUND", "TRUNCATE"],
    "places": ["-2", "-1", "0", "1", "2", "4"],
    "position": ["1", "2", "3"],
    "decimal_type": ["DECIMAL(5, 1)", "DECIMAL(10, 0)", "DECIMAL(12, 4)", "DECIMAL(20, 3)", "DECIMAL(38, 18)"],
    "real": ["EXP", "LN", "LOG10", "LOG2", "SIN", "COS", "TAN", "COT", "ASIN", "ACOS", "ATAN", "SINH", "COSH", "TANH"],
    "side": ["BOTH", "LEADING", "TRAILING"],
    "like": ["'a%'", "'%b'", "'%a%'", "'_b%'", "'%é_'", "'a%b%'", "'%,%'", "'___'"],
    "regex": ["'[a-c]+'", "'^a'", r"'\s+'", r"'(\d)'", "'(?i)h.l'", "'b*?c'", r"'\w+$'", "'a|é'"],
    "digest": ["MD5", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512"],
    "url_part": ["'HOST'", "'PATH'", "'QUERY'", "'REF'", "'PROTOCOL'", "'FILE'", "'AUTHORITY'", "'USERINFO'"],
    "path": ["'$.a'", "'$.b[0]'", "'$.b'", "'lax $.c.d'", "'strict $.c'", "'$.z'", "'$.b[1]'"],
    "date_part": ["YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DOY", "DOW", "ISODOW", "ISOYEAR", "DECADE", "CENTURY"],
    "time_part": ["HOUR", "MINUTE", "SECOND", "MILLISECOND", "EPOCH"],
    "date_field": ["YEAR", "QUARTER", "MONTH", "WEEK", "DAYOFYEAR", "DAYOFMONTH", "DAYOFWEEK"],
    "unit": ["YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"],
    "date_unit": ["YEAR", "MONTH", "DAY"],
    "sign": ["+", "-"],
    "interval": ["'1' DAY", "'36' HOUR", "'90' MINUTE", "'1.5' SECOND", "'1' MONTH", "'13' MONTH", "'1-6' YEAR TO MONTH"],
    "pattern": ["'yyyy-MM-dd'", "'dd/MM/yy HH:mm'", "'EEE, d MMM yyyy'", "'hh:mm:ss.SSS a'", "'yyyyMMddHHmmss'", "'D'"],
    "zone": ["'UTC'", "'Asia/Shanghai'", "'America/New_York'", "'Europe/Paris'"],
    "charset": ["'UTF-8'", "'ISO-8859-1'", "'US-ASCII'", "'UTF-16BE'"],
    "key": ["'a'", "'b'", "'z'"],
}

# `{@}` is the sort that is being made.
CHOICES = [
    "CASE WHEN {bool} THEN {@} ELSE {@} END",
    "CASE WHEN {bool} THEN {@} WHEN {bool} THEN {@} END",
    "COALESCE({@}, {@})",
    "IF({bool}, {@}, {@})",
    "IFNULL({@}, {@})",
    "NULLIF({@}, {@})",
]
CHOOSABLE = ["int", "bigint", "decimal", "double", "text", "date", "timestamp"]

FORMS = {
    "small": ["({small} {!op} {small})", "CAST({int} AS TINYINT)", "CAST({bigint} AS SMALLINT)", "ABS({small})"],
    "int": [
        "({int} {!op} {int})", "({small} {!op} {int})", "({int} / NULLIF({int}, 0))", "MOD({bigint}, NULLIF({int}, 0))",
        "(- {int})", "ABS({int})", "SIGN({int})", "{!round}({int}, {!places})", "CAST({bigint} AS INT)",
        "CAST({decimal} AS INT)", "CAST({double} AS INT)", "CAST({bool} AS INT)", "TRY_CAST({numeral} AS INT)",
        "CHAR_LENGTH({text})", "POSITION({text} IN {text})", "LOCATE({text}, {text}, {count})", "INSTR({text}, {text})",
        "ASCII({text})", "REGEXP_COUNT({text}, {!regex})", "REGEXP_INSTR({text}, {!regex})", "HASH_CODE({text})",
        "CARDINALITY({ints})", "CARDINALITY({map})", "({ints})[{!position}]", "a1[{count}]", "m[{!key}]", "r.x",
        "ARRAY_POSITION({ints}, {count})", "ARRAY_MIN({ints})", "ARRAY_MAX({ints})", "{!extreme}({int}, {int})",
        "TIMESTAMPDIFF({!date_unit}, {date}, {date})", "TIMESTAMPDIFF({!unit}, {timestamp}, {timestamp})",
        "TIMESTAMPDIFF(QUARTER, {date}, {timestamp})", "INSTR({text}, 'b', -1)", "ARRAY_POSITION({texts}, {text})",
        "POSITION('b' IN {text} FROM {!position})", "OBJECT_UPDATE(OBJECT_OF('T', 'x', s), 'x', {int}).x",
    ],
    "bigint": [
        "({bigint} {!op} {bigint})", "({int} {!op} {bigint})", "({bigint} / NULLIF({int}, 0))", "ABS({bigint})",
        "({bigint} % NULLIF({bigint}, 0))", "{!round}({bigint}, {!places})", "CAST({int} AS BIGINT)",
        "CAST({decimal} AS BIGINT)", "CAST({double} AS BIGINT)", "TRY_CAST({numeral} AS BIGINT)",
        "EXTRACT({!date_part} FROM {date})", "EXTRACT({!date_part} FROM {timestamp})", "{!date_field}({date})",
        "EXTRACT({!time_part} FROM {timestamp})", "HOUR({instant})", "MINUTE({time})", "UNIX_TIMESTAMP({time_text})",
    ],
    "decimal": [
        "({decimal} {!op} {decimal})", "({decimal} {!op} {int})", "({bigint} {!op} {decimal})",
        "({decimal} / NULLIF({decimal}, 0))", "({decimal} / NULLIF({int}, 0))", "MOD({decimal}, NULLIF({decimal}, 0))",
        "(- {decimal})", "ABS({decimal})", "SIGN({decimal})", "{!whole}({decimal})", "{!round}({decimal}, {!places})",
        "CAST({decimal} AS {!decimal_type})", "CAST({bigint} AS {!decimal_type})", "CAST({double} AS {!decimal_type})",
        "TRY_CAST({numeral} AS {!decimal_type})", "CASE WHEN {bool} THEN {int} ELSE {decimal} END",
    ],
    "float": ["({float} {!op} {float})", "({float} {!op} {int})", "CAST({double} AS FLOAT)", "{!whole}({float})"],
    "double": [
        "({double} {!op} {double})", "({double} {!op} {decimal})", "({bigint} {!op} {double})", "({double} + {float})",
        "({double} / NULLIF({int}, 0))", "ABS({double})", "SIGN({double})", "{!whole}({double})", "SQRT(ABS({double}))",
        "{!round}({double}, {!places})", "CAST({decimal} AS DOUBLE)", "CAST({bigint} AS DOUBLE)", "DEGREES({double})",
        "CAST({float} AS DOUBLE)", "TRY_CAST({numeral} AS DOUBLE)", "RADIANS({int})",
        "{!extreme}({double}, {double})",
    ],
    # Only ever outermost, because their last digit may differ.
    "inexact": ["{!real}({double})", "{!real}({decimal})", "POWER({double}, {count})", "ATAN2({double}, {int})"],
    "bool": [
        "({bool} AND {bool})", "({bool} OR {bool})", "(NOT {bool})", "({bool} IS {!not} TRUE)", "({bool} IS FALSE)",
        "({int} {!cmp} {bigint})", "({decimal} {!cmp} {decimal})", "({decimal} {!cmp} {int})", "({text} {!cmp} {text})",
        "({double} {!cmp} {decimal})", "({date} {!cmp} {date})", "({timestamp} {!cmp} {timestamp})",
        "({int} IS {!not} NULL)", "({text} IS {!not} DISTINCT FROM {text})", "({int} {!not} BETWEEN {int} AND {int})",
        "({decimal} BETWEEN SYMMETRIC {int} AND {decimal})", "({int} {!not} IN ({int}, {count}))",
        "({count} {!not} IN (1, 2, 3, 5, 8))", "({text} IN ('a', 'ab', 'b', 'Hello'))", "({text} {!not} LIKE {!like})",
        "({text} SIMILAR TO '[a-c]+%')", "REGEXP({text}, {!regex})", "STARTSWITH({text}, {text})",
        "ENDSWITH({text}, {text})", "IS_DIGIT({numeral})", "IS_DECIMAL({numeral})", "IS_ALPHA({text})",
        "TRY_CAST({numeral} AS BOOLEAN)", "CAST({int} AS BOOLEAN)", "ARRAY_CONTAINS({ints}, {count})",
        "({json} IS JSON OBJECT)", "JSON_EXISTS({json}, {!path})", "({ints} = a2)", "({time} {!cmp} {time})",
        "({instant} {!cmp} {timestamp})", "({float} {!cmp} {int})", "({bigint} {!cmp} {decimal})",
        "({decimal} IS DISTINCT FROM {decimal})", "({date} {!cmp} '2024-02-01')", "({bool} {!cmp} {bool})",
        "(UNHEX({numeral}) IS NULL)", "(TRY_PARSE_JSON({json}) IS NULL)", "({timestamp} {!cmp} {date})",
        "(({date}, {date}) OVERLAPS ({date}, INTERVAL '9' DAY))", "(({count}, {count}) IN ((1, 2), (3, 3)))",
    ],
    "text": [
        "({text} || {text})", "CONCAT({text}, {text})", "CONCAT_WS('-', {text}, {text})", "UPPER({text})",
        "LOWER({text})", "INITCAP({text})", "TRIM({text})", "TRIM({!side} 'a' FROM {text})", "LTRIM({text})",
        "RTRIM({text}, 'ab')", "BTRIM({text}, {text})", "SUBSTRING({text}, {count})", "LEFT({text}, {count})",
        "SUBSTRING({text} FROM {count} FOR {!position})", "RIGHT({text}, {count})", "LPAD({text}, {count}, {text})",
        "RPAD({text}, {count}, 'xy')", "REPEAT({text}, {count})", "REVERSE({text})", "REPLACE({text}, {text}, {text})",
        "OVERLAY({text} PLACING {text} FROM {!position})", "TRANSLATE({text}, 'abé', 'x_')", "CHR({count} + 70)",
        "SPLIT_INDEX({text}, ',', {count})", "ELT({!position}, {text}, {text}, {text})", "{!digest}({text})",
        "REGEXP_REPLACE({text}, {!regex}, {text})", "REGEXP_EXTRACT({text}, {!regex})", "TO_BASE64({text})",
        "REGEXP_SUBSTR({text}, {!regex})", "FROM_BASE64(TO_BASE64({text}))", "HEX({text})", "HEX({bigint})",
        "BIN({int})", "URL_ENCODE({text})", "URL_DECODE({url})", "PARSE_URL({url}, {!url_part})",
        "PRINTF('%s:%5d', {text}, {int})", "CAST({int} AS STRING)", "CAST({decimal} AS STRING)",
        "CAST(f AS STRING)", "CAST({bool} AS STRING)", "CAST({timestamp} AS STRING)", "CAST({ints} AS STRING)",
        "CAST({text} AS VARCHAR(3))", "CAST({instant} AS STRING)", "CAST({row} AS STRING)", "r.y",
        "DATE_FORMAT({timestamp}, {!pattern})", "DATE_FORMAT({instant}, {!pattern})", "FROM_UNIXTIME({int})",
        "CONVERT_TZ({time_text}, {!zone}, {!zone})", "JSON_VALUE({json}, {!path})", "JSON_QUERY({json}, {!path})",
        "JSON_QUOTE({text})", "JSON_UNQUOTE({json})", "JSON_STRING({ints})", "ARRAY_JOIN({texts}, {text})",
        "({texts})[{!position}]", "{!extreme}({text}, {text})", "SUBSTR({text}, {count}, {!position})",
        "SHA2({text}, 256)", "DECODE(ENCODE({text}, {!charset}), {!charset})", "CAST(UNHEX(HEX({text})) AS STRING)",
        "STR_TO_MAP({text}, ',', 'b')['a']", "PARSE_URL({url}, 'QUERY', 'q')", "FROM_UNIXTIME({int}, {!pattern})",
        "REGEXP_EXTRACT({text}, '(a)(b)?', 2)", "OVERLAY({text} PLACING {text} FROM {count} FOR {count})",
        "JSON_VALUE({json}, {!path} DEFAULT 'none' ON EMPTY DEFAULT 'bad' ON ERROR)", "CAST({text} AS CHAR(5))",
        "JSON_QUERY({json}, {!path} WITH CONDITIONAL ARRAY WRAPPER)", "CAST({date} AS STRING)", "CAST({time} AS STRING)",
        "TRANSLATE({text}, {text}, {text})",
        "CAST((({timestamp} - {timestamp}) {!unit}) AS STRING)", "SPLIT_INDEX({text}, {text}, {count})",
        "ARRAY_JOIN({texts}, '-', {text})", "JSON_STRING({row})", "JSON_STRING({timestamp})", "JSON_STRING({decimal})",
    ],
    "json": ["JSON_OBJECT('a' VALUE {text}, 'b' VALUE {ints})", "JSON_ARRAY({int}, {text}, {bool})"],
    "numeral": ["CAST({decimal} AS STRING)", "CAST({bigint} AS STRING)"],
    "time_text": ["DATE_FORMAT({timestamp}, 'yyyy-MM-dd HH:mm:ss')"],
    "date": [
        "CAST({timestamp} AS DATE)", "CAST({instant} AS DATE)", "({date} {!sign} INTERVAL '7' {!date_unit})",
        "TRY_CAST({time_text} AS DATE)", "TIMESTAMPADD({!date_unit}, {count}, {date})", "{!extreme}({date}, {date})",
        "TO_DATE({time_text})", "{!whole}({date} TO MONTH)",
    ],
    "time": ["({time} + INTERVAL '90' MINUTE)"],
    "timestamp": [
        "({timestamp} {!sign} INTERVAL {!interval})", "TIMESTAMPADD({!unit}, {count}, {timestamp})",
        "CAST({date} AS TIMESTAMP(3))", "CAST({instant} AS TIMESTAMP(3))", "TO_TIMESTAMP({time_text})",
        "TRY_CAST({time_text} AS TIMESTAMP(3))", "{!whole}({timestamp} TO {!unit})",
        "({timestamp} + {count} * INTERVAL '5' HOUR)",
    ],
    "instant": [
        "CAST({timestamp} AS TIMESTAMP_LTZ(3))", "({instant} + INTERVAL '36' HOUR)", "TO_TIMESTAMP_LTZ((si + 32768) * 30000, 0)",
    ],
    "ints": [
        "ARRAY[{int}, {count}]", "ARRAY_APPEND({ints}, {count})", "ARRAY_PREPEND({ints}, {int})",
        "ARRAY_DISTINCT({ints})", "ARRAY_REMOVE({ints}, {count})", "ARRAY_REVERSE({ints})", "ARRAY_SORT({ints})",
        "ARRAY_SORT({ints}, {bool})", "ARRAY_SLICE({ints}, {count}, {count})", "ARRAY_CONCAT({ints}, a2)",
        "ARRAY_UNION({ints}, a1)", "ARRAY_EXCEPT({ints}, a2)", "ARRAY_INTERSECT({ints}, a1)",
        "ARRAY_SORT(MAP_VALUES({map}))",
    ],
    "texts": [
        "SPLIT({text}, ',')", "ARRAY_SORT({texts})", "ARRAY_DISTINCT({texts})", "ARRAY_SORT(MAP_KEYS({map}))",
        "CAST({ints} AS ARRAY<STRING>)", "REGEXP_EXTRACT_ALL({text}, '([a-c])')",
    ],
    "map": ["MAP_UNION({map}, MAP['a', {int}])", "MAP['a', {int}, 'z', {count}]"],
    "row": ["CAST(ROW(i, s) AS ROW<x INT, y STRING>)"],
}

OUTERMOST = {
    "int": 5, "bigint": 3, "decimal": 5, "double": 3, "inexact": 1, "float": 1, "small": 1, "bool": 5, "text": 9,
    "json": 1, "date": 1, "timestamp": 2, "instant": 1, "ints": 2, "texts": 1,
}
HOLE = re.compile(r"\{(!?)([a-z_@]+)\}")
TEXTS = ["", "a", "ab", "abc", "a,b,,c", " pad ", "Hello world", "éàß", "日本語", "b2b 42", "it's", 'say "x"', "aab_%"]
NUMERALS = ["0", "1", "42", "-17", " 12 ", "+5", "3.99", "-.5", "1e3", "300", "9999999999", "1,5", "abc", "", "true"]
URLS = ["http://a.com/p?q=1&r=2#top", "https://me:pw@b.org:8080/x/y.html", "ftp://h/a%20b+c", "no url", "%zz"]
DOCUMENTS = ['{"a":1,"b":[true,"x"],"c":{"d":2.5}}', '{"a":"é","b":[]}', '{"a":null}', "[1,2]", '"q"', "{broken"]


class Generator:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def expression(self) -> tuple[str, str]:
        """Returns the sort of a new expression, and its SQL."""
        sort = self._random.choices(list(OUTERMOST), list(OUTERMOST.values()))[0]
        return sort, self._call(sort, self._random.choice([1, 2, 2, 3]))

    def _call(self, sort: str, depth: int) -> str:
        chooses = sort in CHOOSABLE and self._random.random() < 0.15
        form = self._random.choice(CHOICES if chooses else FORMS[sort])
        sorts_filled: set[str] = set()

        def fill(hole: re.Match[str]) -> str:
            if hole[1]:
                return self._random.choice(WORDS[hole[2]])
            wanted = sort if hole[2] == "@" else hole[2]
            # Something in each call comes from a column, or Flink's planner would compute it instead.
            may_be_literal = bool(sorts_filled - {"bool"}) and wanted in LITERALS
            sorts_filled.add(wanted)
            if may_be_literal and self._random.random() < 0.3:
                return self._random.choice(LITERALS[wanted])
            if depth > 1 and wanted in FORMS and self._random.random() < 0.6:
                return self._call(wanted, depth - 1)
            return self._random.choice(list(COLUMNS[wanted]))

        return HOLE.sub(fill, form)

    def row(self, number: int) -> str:
        """Returns a line of JSON with a value, or NULL, for each column."""
        values: dict[str, object] = {"id": number}
        for sort, columns in COLUMNS.items():
            for name, declared in columns.items():
                values[name] = None if self._random.random() < 0.1 else self._value(sort, declared)
        return json.dumps(values)

    def _integer(self, bits: int) -> int:
        limit = 1 << (bits - 1)
        small, large = self._random.randint(-20, 20), self._random.randrange(-limit, limit)
        return self._random.choice([small, small, large, large // 1000, 0, limit - 1, -limit])

    def _decimal(self, declared: str) -> str:
        precision, scale = map(int, re.findall(r"\d+", declared))
        digits = self._random.randrange(10 ** self._random.randint(scale, precision))
        digits -= digits % self._random.choice([1, 5 * 10 ** (scale - 1)])
        return f"{self._random.choice(['', '-'])}{digits // 10**scale}.{digits % 10**scale:0{scale}}"

    def _moment(self) -> datetime:
        start = self._random.choice([datetime(1985, 1, 1), datetime(2024, 1, 29)])
        days = self._random.randrange(self._random.choice([3, 60, 15000]))
        return start + timedelta(days=days, milliseconds=self._random.choice([0, self._random.randrange(86400000)]))

    def _value(self, sort: str, declared: str) -> object:
        pick, between = self._random.choice, self._random.randint
        makers: dict[str, Callable[[], object]] = {
            "small": lambda: self._integer(8 if declared == "TINYINT" else 16),
            "int": lambda: self._integer(32),
            "count": lambda: between(-2, 6),
            "bigint": lambda: self._integer(64),
            "decimal": lambda: self._decimal(declared),
            "float": lambda: between(-9999, 9999) / pick([1, 8, 100]),
            "double": lambda: between(-99999, 99999) / pick([1, 2, 1000, 1e5, 7]),
            "bool": lambda: pick([True, False]),
            "text": lambda: pick(TEXTS),
            "numeral": lambda: pick(NUMERALS),
            "time_text": lambda: pick([f"{self._moment():%Y-%m-%d %H:%M:%S}"] * 4 + ["noon"]),
            "url": lambda: pick(URLS),
            "json": lambda: pick(DOCUMENTS),
            "date": lambda: f"{self._moment():%Y-%m-%d}",
            "time": lambda: f"{self._moment():%H:%M:%S}",
            "timestamp": lambda: self._moment().isoformat(" ", "milliseconds"),
            "instant": lambda: self._moment().isoformat(" ", "milliseconds") + "Z",
            "ints": lambda: [pick([None, 0, 1, 2, 3, 5, -1]) for _ in range(between(0, 5))],
            "texts": lambda: [pick([None, *TEXTS]) for _ in range(between(0, 4))],
            "map": lambda: {key: pick([None, 1, 2]) for key in self._random.sample("abc", between(0, 3))},
            "row": lambda: {"x": pick([None, 4]), "y": pick([None, *TEXTS])},
        }
        return makers[sort]()
