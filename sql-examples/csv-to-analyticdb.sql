-- Copies a CSV file, with its comments and bad lines left out, into an existing table of
-- AnalyticDB for MySQL, or of any server that speaks MySQL's protocol. With mysql_password in the
-- environment:
--
--   millrace run sql-examples/csv-to-analyticdb.sql --var mysql_host=localhost --var mysql_port=3306

CREATE TEMPORARY TABLE products_file (
  id    INT,
  name  STRING,
  price DECIMAL(10, 2)
) WITH (
  'connector'               = 'filesystem',
  'path'                    = 'sql-examples/csv-to-analyticdb/products.csv',
  'format'                  = 'csv',
  'csv.allow-comments'      = 'true',
  'csv.ignore-parse-errors' = 'true'
);

CREATE TEMPORARY TABLE products (
  id    INT,
  name  STRING,
  price DECIMAL(10, 2)
) WITH (
  'connector'  = 'jdbc',
  'url'        = 'jdbc:mysql://${mysql_host}:${mysql_port}/mart',
  'username'   = 'writer',
  'password'   = '${mysql_password}',
  'table-name' = 'products'
);

-- A field that cannot be parsed is read as NULL.
INSERT INTO products SELECT * FROM products_file WHERE id IS NOT NULL;
