-- Each auction with its winning bid.
-- include settings
-- include auction
-- include bid
CREATE TABLE sink (
  id BIGINT, item STRING, description STRING, initial_bid BIGINT, reserve BIGINT, opened TIMESTAMP(3),
  expires TIMESTAMP(3), seller BIGINT, category BIGINT, extra STRING,
  bidder BIGINT, price BIGINT, placed TIMESTAMP(3), bid_extra STRING
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT id, item, description, initial_bid, reserve, ts, expires, seller, category, extra, bidder, price, placed, bid_extra
FROM (
  SELECT a.*, b.bidder, b.price, b.ts AS placed, b.extra AS bid_extra,
    ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.ts) AS place
  FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires)
WHERE place = 1;
