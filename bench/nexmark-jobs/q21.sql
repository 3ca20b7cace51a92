-- Each bid with the id of its channel, which is known or is in its URL.
-- include settings
-- include bid
CREATE TABLE sink (
  auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, channel_id STRING
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT *
FROM (
  SELECT auction, bidder, price, channel,
    CASE LOWER(channel) WHEN 'search' THEN '0' WHEN 'social' THEN '1' WHEN 'mail' THEN '2' WHEN 'direct' THEN '3'
      ELSE REGEXP_EXTRACT(url, '(&|^)channel_id=([^&]*)', 2) END AS channel_id
  FROM bid)
WHERE channel_id IS NOT NULL;
