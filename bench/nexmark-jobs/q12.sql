-- Each bidder's bids in ten seconds of processing time.
-- include settings
-- include bid
CREATE VIEW arriving AS SELECT bidder, PROCTIME() AS arrival FROM bid;
CREATE TABLE sink (
  bidder BIGINT, bids BIGINT, opened TIMESTAMP(3), closed TIMESTAMP(3)
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT bidder, COUNT(*), window_start, window_end
FROM TUMBLE(TABLE arriving, DESCRIPTOR(arrival), INTERVAL '10' SECOND)
GROUP BY bidder, window_start, window_end;
