-- Flink cannot look rows up in a file, so it gets a regular join with the same result.
-- include settings
-- include bid
CREATE TABLE label (code BIGINT, name STRING)
WITH ('connector' = 'filesystem', 'path' = '${labels}', 'format' = 'csv');
CREATE TABLE sink (
  auction BIGINT, bidder BIGINT, price BIGINT, ts TIMESTAMP(3), label STRING
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT b.auction, b.bidder, b.price, b.ts, l.name
FROM bid b JOIN label l ON l.code = MOD(b.auction, 10000);
