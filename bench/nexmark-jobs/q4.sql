-- The mean winning price in each category.
-- include settings
-- include auction
-- include bid
CREATE TABLE sink (
  category BIGINT, mean BIGINT
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT category, AVG(winning)
FROM (
  SELECT a.category, MAX(b.price) AS winning
  FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires
  GROUP BY a.id, a.category)
GROUP BY category;
