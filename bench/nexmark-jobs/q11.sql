-- The bids in each bidder's sessions.
-- include settings
-- include bid-timed
CREATE TABLE sink (
  bidder BIGINT, bids BIGINT, opened TIMESTAMP(3), closed TIMESTAMP(3)
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT bidder, COUNT(*), SESSION_START(ts, INTERVAL '10' SECOND), SESSION_END(ts, INTERVAL '10' SECOND)
FROM bid
GROUP BY bidder, SESSION(ts, INTERVAL '10' SECOND);
