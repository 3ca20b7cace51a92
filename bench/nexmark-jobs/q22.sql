-- Each bid with the folders of its URL.
-- include settings
-- include bid
CREATE TABLE sink (
  auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, first_folder STRING, second_folder STRING, third_folder STRING
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT auction, bidder, price, channel, SPLIT_INDEX(url, '/', 3), SPLIT_INDEX(url, '/', 4), SPLIT_INDEX(url, '/', 5)
FROM bid;
