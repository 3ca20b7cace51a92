-- Each bid's price in another currency.
-- include settings
-- include bid
CREATE TABLE sink (
  auction BIGINT, bidder BIGINT, price DECIMAL(23, 3), ts TIMESTAMP(3), extra STRING
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT auction, bidder, price * 0.908, ts, extra FROM bid;
