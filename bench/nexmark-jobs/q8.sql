-- People who opened an auction in the ten seconds in which they joined.
-- include settings
-- include auction-timed
-- include person-timed
CREATE TABLE sink (
  id BIGINT, name STRING, opened TIMESTAMP(3)
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT p.id, p.name, p.window_start
FROM (
  SELECT id, name, window_start, window_end
  FROM TUMBLE(TABLE person, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY id, name, window_start, window_end) p
JOIN (
  SELECT seller, window_start, window_end
  FROM TUMBLE(TABLE auction, DESCRIPTOR(ts), INTERVAL '10' SECOND)
  GROUP BY seller, window_start, window_end) a
ON a.seller = p.id AND a.window_start = p.window_start AND a.window_end = p.window_end;
