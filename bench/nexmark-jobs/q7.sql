-- The highest bids of each ten seconds.
-- include settings
-- include bid-timed
CREATE TABLE sink (
  auction BIGINT, bidder BIGINT, price BIGINT, ts TIMESTAMP(3), extra STRING
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT b.auction, b.bidder, b.price, b.ts, b.extra
FROM bid b
JOIN (
  SELECT window_end AS closed, MAX(price) AS highest
  FROM TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY window_start, window_end) w
ON b.price = w.highest AND b.ts BETWEEN w.closed - INTERVAL '10' SECOND AND w.closed;
