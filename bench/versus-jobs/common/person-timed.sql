CREATE TABLE person (
  id BIGINT, name STRING, email STRING, card STRING, city STRING, region STRING, ts TIMESTAMP(3), extra STRING,
  WATERMARK FOR ts AS ts - INTERVAL '4' SECOND
) WITH ('connector' = 'filesystem', 'path' = '${data}/person.csv', 'format' = 'csv');
