"""What the string, time and JSON functions do where Flink has no answer to record: our limits, our
messages, and the places where we differ on purpose."""
import csv


def require_values(w, answers, zone="UTC"):
    outcome = w.sql(f"SET 'table.local-time-zone' = '{zone}';\nSELECT {', '.join(answers)};")
    _, row = csv.reader(outcome.out.splitlines())
    assert dict(zip(answers, row[1:])) == answers


def require_errors(w, messages, status):
    for expression, message in messages.items():
        outcome = w.sql(f"SELECT {expression};", status=status)
        assert message in outcome.err, outcome.err


def scenario_results_past_a_limit_are_refused(w):
    require_errors(w, {
        "REPEAT('ab', 2000000000)": "the result of REPEAT is longer than the limit of 64 MiB",
        "LPAD('a', 2000000000, 'b')": "the result of LPAD is longer",
        "REPLACE(REPEAT('a', 9000), 'a', REPEAT('b', 9000))": "the result of REPLACE is longer",
        "PRINTF('%2000000000d', 1)": "the result of PRINTF is longer",
        "REGEXP(REPEAT('a', 50) || '!', '^(a+)+$')": "backtracks too much",
        "TIMESTAMPADD(YEAR, 2000000000, DATE '2024-01-01')": "more than 200000 years",
        "TIMESTAMPADD(WEEK, 9223372036854775807, TIMESTAMP '2024-01-01 00:00:00')": "more than 200000 years",
        "JSON_QUERY(REPEAT('[', 900) || REPEAT(']', 900), '$..*..*..*..x')": "a JSON path visits more than",
    }, status=1)


def scenario_deep_and_repetitive_input_is_answered(w):
    require_values(w, {
        "REPEAT('[', 1000) || REPEAT(']', 1000) IS JSON": "TRUE",
        "REPEAT('[', 1001) || REPEAT(']', 1001) IS JSON": "FALSE",
        """CHAR_LENGTH(JSON_QUERY(REPEAT('{"a":', 1000) || '1' || REPEAT('}', 1000), '$'))""": "6001",
        "REPEAT('a', 5000) LIKE REPEAT('%a_', 100) || '%b'": "FALSE",
        "REPEAT('', 2000000000) = ''": "TRUE",
    })


def scenario_what_is_not_built_is_refused_before_the_job_starts(w):
    require_errors(w, {
        "REGEXP('a', '(?<=a{1,3})b')": 'unsupported regular expression "(?<=a{1,3})b"',
        "JSON_VALUE('[]', '$.sum()')": "the only function is length()",
        "JSON_QUERY('[]', '$[?(@.a in [1])]')": "a filter may compare only with",
        "${limit}": "A variable is replaced only in",
        "(1 + 2) day": "put AS before it",
        "DATE_FORMAT(NOW(), '%Y-%m-%i')": "unknown letter i",
    }, status=2)


def scenario_a_bad_constant_that_flink_lets_pass_gets_a_notice(w):
    outcome = w.sql("SELECT REGEXP('a', '('), JSON_VALUE('1', '$['), CONVERT_TZ('', 'Mars', 'UTC');")
    assert outcome.out.splitlines()[1] == "+I,FALSE,,"
    for notice in ('invalid regular expression "("', 'malformed JSON path "$["', 'unknown time zone "Mars"'):
        assert notice in outcome.err


def scenario_many_patterns_in_one_column(w):
    rows = ", ".join(f"('{n % 50}', '^{n % 50}$')" for n in range(120))
    outcome = w.sql(f"SELECT REGEXP(s, p) AND NOT REGEXP(s || '0', p) FROM (VALUES {rows}) AS t(s, p);")
    assert outcome.out.splitlines()[1:] == ["+I,TRUE"] * 120


def scenario_sensible_answers_where_flink_has_a_bug(w):
    noon_in_july = "TO_TIMESTAMP_LTZ(1720108800, 0)"
    shop = """'[{"t": "a", "p": 1}, {"t": "b", "on": true}]'"""
    require_values(w, {
        "LPAD('a😀', 4, 'x')": "xxa😀",
        "SPLIT('a😀', '')": "[a, 😀]",
        "REGEXP_INSTR('😀b', 'b')": "2",
        "JSON_QUOTE('😀')": '"\\ud83d\\ude00"',
        "x'61' || x'62'": "x'6162'",
        "PRINTF('%.2f %s', 1.505, DATE '2024-01-02')": "1.51 2024-01-02",
        "TO_DATE('soon', 'yyyy-MM-dd') IS NULL": "TRUE",
        "CONVERT_TZ('2024-01-02 03:00:00', 'UTC', '+08:00')": "2024-01-02 11:00:00",
        f"FLOOR({noon_in_july} TO YEAR)": "2024-01-01 00:00:00.000",
        f"DATE_FORMAT({noon_in_july}, 'XXX x O z VV')": "-04:00 -04 GMT-4 EDT America/New_York",
        "TIMESTAMPADD(MICROSECOND, -1, TIMESTAMP '2024-01-01 00:00:00')": "2023-12-31 23:59:59.999999",
        "TIMESTAMPDIFF(MILLISECOND, TIME '01:00:00', TIME '01:00:01.5')": "1500",
        "CEIL(TIME '23:30:00' TO HOUR)": "00:00:00",
        "ABS(INTERVAL '-1' DAY) / 3": "+0 08:00:00.000",
        f"JSON_QUERY({shop}, '$[?(@.t == \"b\" && @.on == true)].t')": '["b"]',
        f"JSON_QUERY({shop}, '$..[?(@.p)].t')": '["a"]',
        f"JSON_VALUE({shop}, '$[0].p' RETURNING DECIMAL(3, 1))": "1.0",
    }, zone="America/New_York")


def scenario_long_maps_keep_the_last_value_of_each_key(w):
    texts = [",".join(f"k{n % keys}={n}" for n in range(300)) for keys in (100, 60, 150)]
    rows = ", ".join(f"('{text}')" for text in texts)
    outcome = w.sql(f"""SELECT CARDINALITY(m), m['k0'], m['k32'], m['k59']
                        FROM (SELECT STR_TO_MAP(s) AS m FROM (VALUES {rows}) AS t(s));""")
    assert outcome.out.splitlines()[1:] == ["+I,100,200,232,259", "+I,60,240,272,299", "+I,150,150,182,209"]


def scenario_batch_mode_reads_the_clock_once_for_the_query(w):
    script = """CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'number-of-rows' = '2', 'rows-per-second' = '1');
        SELECT COUNT(DISTINCT NOW()), COUNT(DISTINCT LOCALTIMESTAMP), COUNT(DISTINCT CURRENT_ROW_TIMESTAMP()) FROM t"""
    assert w.sql(script, "-D", "execution.runtime-mode=batch").out.endswith("1,1,2\n")
    assert w.sql(script).out.endswith("2,2,2\n")
