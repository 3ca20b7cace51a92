-- Calculations on the bids in a range of prices.
-- include settings
-- include bid
CREATE TABLE sink (
  auction BIGINT, bidder BIGINT, price DECIMAL(23, 3), period_of_day STRING, ts TIMESTAMP(3), extra STRING, cs INT
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT auction, bidder, price * 0.908,
  CASE WHEN HOUR(ts) BETWEEN 8 AND 18 THEN 'day' WHEN HOUR(ts) NOT BETWEEN 7 AND 19 THEN 'night' ELSE 'twilight' END,
  ts, extra, CHAR_LENGTH(extra) - CHAR_LENGTH(REPLACE(extra, 'c', ''))
FROM bid
WHERE price * 0.908 > 1000000 AND price * 0.908 < 50000000;
