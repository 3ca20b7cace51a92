-- Orders from a CSV file, enriched with their customers from SQLite, into another SQLite table.
-- `./dev demo` runs it. By hand, from a folder that holds sql-examples/:
--
--   mkdir -p build
--   sqlite3 build/quickstart.db < sql-examples/quickstart/sqlite.sql
--   millrace run sql-examples/quickstart.sql

CREATE TABLE orders (
  order_id    INT,
  customer_id INT,
  item        STRING,
  quantity    INT,
  price       DECIMAL(8, 2),
  ordered_at  TIMESTAMP(0),
  proc_time   AS PROCTIME()
) WITH (
  'connector' = 'filesystem',
  'path'      = 'sql-examples/quickstart/orders.csv',
  'format'    = 'csv'
);

CREATE TABLE customers (
  id   INT,
  name STRING,
  city STRING,
  PRIMARY KEY (id) NOT ENFORCED
) WITH (
  'connector'  = 'jdbc',
  'url'        = 'jdbc:sqlite:build/quickstart.db',
  'table-name' = 'customers'
);

CREATE TABLE enriched_orders (
  order_id  INT,
  order_day DATE,
  customer  STRING,
  city      STRING,
  item      STRING,
  total     DECIMAL(10, 2),
  PRIMARY KEY (order_id) NOT ENFORCED
) WITH (
  'connector'  = 'jdbc',
  'url'        = 'jdbc:sqlite:build/quickstart.db',
  'table-name' = 'enriched_orders'
);

-- The target has a key, so running this twice leaves the same rows.
INSERT INTO enriched_orders
SELECT o.order_id, CAST(o.ordered_at AS DATE), c.name, c.city, o.item, o.quantity * o.price
FROM orders AS o
LEFT JOIN customers FOR SYSTEM_TIME AS OF o.proc_time AS c ON c.id = o.customer_id;

-- In batch mode a result has no column for the kind of change, and its table fits the rows.
SET 'execution.runtime-mode' = 'batch';
SELECT * FROM enriched_orders;
