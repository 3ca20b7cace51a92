"""The Kafka connectors against a real broker, and against real Flink."""
import itertools
import json
import random
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

from confluent_kafka import libversion

from flink_cluster import FlinkCluster
from kafka_servers import TIMEOUT_S, KafkaBroker
from scenario_servers import PASSWORD
from scenario_world import COPY, EXACTLY_ONCE, SELECT, items, keyed

BOUNDED = {"scan.bounded.mode": "latest-offset"}
SECURITY = "org.apache.kafka.common.security"


def broker(w):
    kafka = w.shared(KafkaBroker)
    return kafka, kafka.topic()


def numbers(*arguments):
    return [json.dumps({"n": n}) for n in range(*arguments)]


def numbers_in(kafka, topic, isolation="read_committed"):
    return sorted(json.loads(record.value())["n"] for record in kafka.read(topic, isolation))


def script(w, *statements, flags=(), status=0):
    return w.sql(";\n".join(statements) + ";", *flags, status=status)


def printed(w, *statements, flags=()):
    return sorted(script(w, *statements, flags=flags).out.splitlines()[1:])


def epoch_logs(job):
    return list(Path(f"{job.script}.checkpoints").glob("*/*.log"))


def scenario_mysql_reaches_postgres_through_kills_and_a_restart_of_the_broker(w):
    kafka, topic = broker(w)
    w.source.create_items(3000)
    w.postgres.create_items()
    writer = w.start(w.cdc(), kafka.declare_upserts("dst", items(), topic), COPY)
    reader = w.start(kafka.declare_upserts("src", items(), topic), w.postgres.declare(), COPY)
    with w.churn(3000, gap_s=0.005):
        for round_number in range(4):
            for job in (writer, reader):
                job.streaming()
                w.sleep(random.random() / 2)
                job.kill().restart()
            if round_number == 1:
                writer.streaming()
                reader.streaming()
                kafka.restart()
                kafka.read(topic)  # Waits until its partitions are served again.
    w.expect_copy(w.postgres)


def scenario_a_read_committed_consumer_sees_each_record_once(w):
    kafka, topic = broker(w)
    w.source.run("CREATE TABLE numbers (n INT PRIMARY KEY)")
    source = w.cdc(keyed("n INT", "n"), {"scan.read-changelog-as-append-only.enabled": "true"}, "numbers")
    job = w.start(source, kafka.declare("dst", "n INT", topic, EXACTLY_ONCE), COPY).streaming()
    session, counter = w.source.session(), itertools.count()

    def add_rows():
        session.run("INSERT INTO numbers VALUES " + ",".join(f"({next(counter)})" for _ in range(20)))

    def was_killed_in_a_transaction():
        return len(kafka.read(topic, "read_uncommitted")) > len(kafka.read(topic))

    with w.repeating(add_rows, gap_s=0.02):
        for attempt in range(60):
            w.sleep(0.3 + random.random() / 2)
            job.kill()
            enough = attempt >= 6 and was_killed_in_a_transaction()
            job.restart().streaming()
            if attempt == 3:
                kafka.restart()
                kafka.read(topic)
            if enough:
                break
    wanted = list(range(next(counter)))
    w.wait("records are missing", lambda: len(numbers_in(kafka, topic)) >= len(wanted))
    job.stop()
    assert numbers_in(kafka, topic) == wanted
    assert len(kafka.read(topic, "read_uncommitted")) > len(wanted), "no kill left a transaction to abort"


def scenario_the_marker_tells_a_written_log_and_an_older_checkpoint(w):
    kafka, topic = broker(w)
    copy = kafka.topic()
    job = w.start("SET 'execution.checkpointing.interval' = '1h'", kafka.declare("src", "n INT", topic),
                  kafka.declare("dst", "n INT", copy, EXACTLY_ONCE), COPY)
    folder = Path(f"{job.script}.checkpoints")

    def pass_on(values):
        """Only the stop takes a checkpoint, so the log is there to be seen until then."""
        kafka.write(topic, values, partition=0)
        w.wait("nothing was logged", lambda: epoch_logs(job))
        for log in epoch_logs(job):
            (w.folder / log.name).hardlink_to(log)
        logs = epoch_logs(job)
        job.streaming().stop()
        return logs

    logs = pass_on(numbers(70000))  # More than a block.
    written = len(numbers_in(kafka, copy))
    for log in logs:  # As after a crash between the transaction and the removal of its log.
        log.hardlink_to(w.folder / log.name)
    shutil.copytree(folder, w.folder / "older")
    job.restart()
    w.wait("the log was not removed", lambda: not any(log.exists() for log in logs))
    pass_on(numbers(70000, 140000))
    got = numbers_in(kafka, copy)
    assert len(got) > written and got == list(range(len(got)))
    shutil.rmtree(folder)
    shutil.copytree(w.folder / "older", folder)
    job.restart().exits(1, saying="the checkpoint is an older copy")
    job.script.write_text(job.script.read_text().replace("exactly-once", "at-least-once"))  # As its hint says.
    job.restart()
    w.wait("records are missing", lambda: len(set(numbers_in(kafka, copy))) == 140000)


def scenario_a_second_copy_of_a_job_fences_the_first(w):
    kafka, topic = broker(w)
    copy = kafka.topic()
    first = w.start(kafka.declare("src", "n INT", topic), kafka.declare("dst", "n INT", copy, EXACTLY_ONCE), COPY)
    first.streaming().stop()
    shutil.copytree(f"{first.script}.checkpoints", w.folder / "twin")
    first.restart().streaming()
    second = w.spawn("run", "--checkpoint-dir", "twin", first.script)
    w.wait("the copy did not start", lambda: second.says("streaming from"))
    kafka.write(topic, numbers(5))
    first.exits(1, saying="Another copy of the job")
    w.wait("the copy wrote nothing", lambda: numbers_in(kafka, copy) == list(range(5)))
    assert second.terminate().status == 0


def scenario_a_source_passes_over_aborted_records_and_ends_after_a_commit_marker(w):
    kafka, topic = broker(w)
    producer = kafka.producer(**{"transactional.id": topic})
    producer.init_transactions(TIMEOUT_S)
    for value, end in zip(numbers(3), (producer.commit_transaction, producer.abort_transaction, producer.commit_transaction)):
        producer.begin_transaction()
        producer.produce(topic, value, partition=0)
        producer.flush(TIMEOUT_S)
        end(TIMEOUT_S)
    w.wait("the transactions did not end", lambda: numbers_in(kafka, topic) == [0, 2])
    assert printed(w, kafka.declare("src", "n INT", topic, BOUNDED), SELECT) == ["+I,0", "+I,2"]
    everything = {**BOUNDED, "properties.isolation.level": "read_uncommitted"}
    assert printed(w, kafka.declare("src", "n INT", topic, everything), SELECT) == ["+I,0", "+I,1", "+I,2"]


def scenario_timestamps_and_a_group_bound_the_source(w):
    kafka, topic = broker(w)
    for n in range(5):
        kafka.write(topic, numbers(n, n + 1), partition=n % 2, timestamp=1000 * (n + 1))
    options = {"scan.startup.mode": "timestamp", "scan.startup.timestamp-millis": 1500, "properties.group.id": topic,
               "scan.bounded.mode": "timestamp", "scan.bounded.timestamp-millis": 4500}
    assert printed(w, kafka.declare("src", "n INT", topic, options), SELECT) == ["+I,1", "+I,2", "+I,3"]
    assert kafka.committed(topic, topic) == [2, 2, 0, 0]
    options = {"scan.bounded.mode": "group-offsets", "properties.group.id": topic}
    assert printed(w, kafka.declare("src", "n INT", topic, options), SELECT) == ["+I,0", "+I,1", "+I,2", "+I,3"]


def scenario_a_new_partition_is_read_from_its_start_and_a_missing_topic_is_an_error(w):
    kafka, topic = broker(w)
    options = {"scan.startup.mode": "latest-offset", "scan.topic-partition-discovery.interval": "200ms"}
    job = w.start(kafka.declare("src", "n INT", topic, options), SELECT).streaming()
    kafka.grow(topic, 5)
    kafka.write(topic, numbers(3), partition=4)
    w.expect(job, [(0,), (1,), (2,)])
    assert 'cannot find topic "absent"' in script(w, kafka.declare("src", "n INT", "absent"), SELECT, status=1).err


def login(kafka, protocol, mechanism="PLAIN", password=PASSWORD):
    module = "plain.PlainLoginModule" if mechanism == "PLAIN" else "scram.ScramLoginModule"
    return {**BOUNDED, "properties.bootstrap.servers": kafka.secured[protocol], "properties.security.protocol": protocol,
            "properties.sasl.mechanism": mechanism,
            "properties.sasl.jaas.config": f'{SECURITY}.{module} required username="reader" password="{password}";'}


def round_trip(w, kafka, options, status=0):
    outcome = script(w, kafka.declare("src", "n INT", kafka.topic(), options), "INSERT INTO src VALUES (7)", SELECT, status=status)
    assert status or outcome.out.split() == ["op,n", "+I,7"]
    return outcome.err


def scenario_sasl_logins(w):
    kafka = w.shared(KafkaBroker)
    round_trip(w, kafka, login(kafka, "SASL_PLAINTEXT"))
    scram = login(kafka, "SASL_PLAINTEXT", "SCRAM-SHA-256")
    if libversion()[1] >= 0x02060100:
        round_trip(w, kafka, scram)
    else:
        assert "librdkafka before 2.6.1" in round_trip(w, kafka, scram, status=1)
    refusal = round_trip(w, kafka, login(kafka, "SASL_PLAINTEXT", password="hunter2"), status=1)
    assert "Authentication failed" in refusal and "sasl.jaas.config" in refusal and "hunter2" not in refusal


def scenario_tls_with_javas_stores(w):
    kafka = w.shared(KafkaBroker)
    certificate = kafka.folder / "certificate.pem"
    for kind in ("JKS", "PKCS12"):
        subprocess.run(["keytool", "-importcert", "-noprompt", "-file", certificate, "-keystore", w.folder / kind,
                        "-storetype", kind, "-storepass", PASSWORD], check=True, capture_output=True)
    subprocess.run(["openssl", "pkcs12", "-export", "-in", kafka.folder / "both.pem", "-out", w.folder / "own.p12",
                    "-passout", f"pass:{PASSWORD}"], check=True)
    for store in ("JKS", "PKCS12"):
        trust = {"properties.ssl.truststore.location": store, "properties.ssl.truststore.password": PASSWORD}
        round_trip(w, kafka, {**login(kafka, "SASL_SSL"), **trust})
    assert "certificate verify failed" in round_trip(w, kafka, login(kafka, "SASL_SSL"), status=1)
    for own in ("own.p12", kafka.folder / "both.pem"):
        round_trip(w, kafka, {**BOUNDED, "properties.bootstrap.servers": kafka.secured["SSL"], "properties.security.protocol": "SSL",
                              "properties.ssl.truststore.location": certificate, "properties.ssl.keystore.location": own,
                              "properties.ssl.keystore.password": PASSWORD, "properties.ssl.endpoint.identification.algorithm": ""})


def scenario_flink_and_millrace_read_each_other(w):
    kafka = w.shared(KafkaBroker)
    on_flink = ["--on", w.shared(FlinkCluster).address]
    columns = "id INT, s STRING, d DECIMAL(9, 2), ts TIMESTAMP(3), a ARRAY<INT>"
    values = ", ".join(f"({n}, 'é\"{n}', {n}.5, TIMESTAMP '2025-01-02 03:04:05.67{n}', ARRAY[{n}, 1])" for n in range(9))
    topics = {who: [kafka.topic() for _ in range(3)] for who in ("flink", "millrace")}

    def tables(who):
        rows, upserts, changes = topics[who]
        keyed_rows = {**BOUNDED, "key.format": "csv", "key.fields": "id"}
        return [kafka.declare("plain", f"{columns}, headers MAP<STRING, BYTES> METADATA", rows, keyed_rows),
                kafka.declare_upserts("upserts", keyed(columns), upserts, BOUNDED),
                kafka.declare("changes", columns, changes, {**BOUNDED, "format": "debezium-json"})]

    w.write("in.json", '{"after":{"id":1,"s":"old"},"op":"c"}\n{"after":{"id":2},"op":"c"}\n{"before":{"id":2},"op":"d"}\n'
                       '{"before":{"id":1,"s":"old"},"after":{"id":1,"s":"new","d":1.25},"op":"u"}\n')
    for who, flags in (("flink", on_flink), ("millrace", [])):
        script(w, *tables(who), f"CREATE TABLE log ({keyed(columns)}) WITH ('connector' = 'filesystem', "
                                f"'path' = '{w.folder}/in.json', 'format' = 'debezium-json')",
               f"""EXECUTE STATEMENT SET BEGIN
                   INSERT INTO plain SELECT *, MAP['h', x'01'] FROM (VALUES {values});
                   INSERT INTO upserts SELECT * FROM log; INSERT INTO changes SELECT * FROM log; END""", flags=flags)

    def table_of(who, flags):
        query = ("SELECT 'plain', id, s, d, ts, a[1] + CARDINALITY(headers) FROM plain UNION ALL "
                 "SELECT 'upserts', id, s, d, ts, a[1] FROM upserts UNION ALL SELECT 'changes', id, s, d, ts, a[1] FROM changes")
        table = Counter()
        for line in printed(w, *tables(who), query, flags=flags):
            table[line[3:]] += 1 if line[0] == "+" else -1
        return {row: count for row, count in table.items() if count}

    ours = table_of("millrace", [])
    assert len(ours) == 11 and "upserts,1,new,1.25,," in ours and "changes,1,new,1.25,," in ours, ours
    assert table_of("flink", []) == ours
    assert table_of("millrace", on_flink) == ours
    theirs, mine = ({(record.partition(), record.key(), record.value()) for record in kafka.read(topics[who][0])} for who in topics)
    assert theirs == mine and len({partition for partition, _, _ in mine}) > 1


def scenario_a_source_is_handed_over_to_flink_in_mid_stream(w):
    kafka, topic = broker(w)
    copy = kafka.topic()
    flags = ["--on", w.shared(FlinkCluster).address, "-D", f"execution.checkpointing.savepoint-dir=file://{w.folder}"]
    kafka.write(topic, numbers(100), partition=1)
    job = w.start(kafka.declare("src", "n INT", topic), kafka.declare("dst", "n INT", copy, EXACTLY_ONCE), COPY)
    w.wait("the rows did not arrive", lambda: len(kafka.read(copy)) == 100)
    job.stop()
    kafka.write(topic, numbers(100, 150), partition=1)
    kafka.write(topic, numbers(150, 200), partition=2)
    there = w.spawn("run", "--checkpoint-dir", f"{job.script}.checkpoints", *flags, job.script)
    w.wait("the job was not submitted", lambda: there.says("runs on the cluster as job"))
    w.wait("the rows did not arrive", lambda: len(kafka.read(copy)) >= 200)
    assert there.terminate(signal.SIGINT).status == 0
    assert numbers_in(kafka, copy) == list(range(200))
