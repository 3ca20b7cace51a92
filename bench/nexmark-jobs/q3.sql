-- Who in three states sells in one category.
-- include settings
-- include auction
-- include person
CREATE TABLE sink (
  name STRING, city STRING, region STRING, auction BIGINT
) WITH ('connector' = 'blackhole');

INSERT INTO sink
SELECT p.name, p.city, p.region, a.id
FROM auction a JOIN person p ON p.id = a.seller
WHERE a.category = 10 AND p.region IN ('CA', 'ID', 'OR');
