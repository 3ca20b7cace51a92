-- Pass every bid through.
-- include settings
-- include bid
CREATE TABLE sink (
  auction BIGINT, bidder BIGINT, price BIGINT, ts TIMESTAMP(3), extra STRING
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT auction, bidder, price, ts, extra FROM bid;
