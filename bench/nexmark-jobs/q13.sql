-- Each bid with a label that is looked up.
-- include settings
-- include bid
CREATE TABLE label (code BIGINT, name STRING)
WITH ('connector' = 'filesystem', 'path' = '${labels}', 'format' = 'csv');
CREATE TABLE sink (
  auction BIGINT, bidder BIGINT, price BIGINT, ts TIMESTAMP(3), label STRING
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT b.auction, b.bidder, b.price, b.ts, l.name
FROM (SELECT *, MOD(auction, 10000) AS code, PROCTIME() AS arrival FROM bid) b
JOIN label FOR SYSTEM_TIME AS OF b.arrival AS l ON l.code = b.code;
