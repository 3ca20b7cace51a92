-- The auctions with the most bids in the last ten seconds, every two.
-- include settings
-- include bid-timed
CREATE VIEW counts AS
SELECT auction, window_start, window_end, COUNT(*) AS bids
FROM HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND)
GROUP BY auction, window_start, window_end;
CREATE TABLE sink (
  auction BIGINT, bids BIGINT
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT c.auction, c.bids
FROM counts c
JOIN (SELECT window_start, window_end, MAX(bids) AS most FROM counts GROUP BY window_start, window_end) m
ON c.window_start = m.window_start AND c.window_end = m.window_end AND c.bids >= m.most;
