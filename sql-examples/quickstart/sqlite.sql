-- The SQLite tables of ../quickstart.sql. Customer 9 is missing on purpose.
CREATE TABLE IF NOT EXISTS customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, city TEXT);

INSERT OR REPLACE INTO customers VALUES
  (1, 'Corner Bakery', 'Leeds'),
  (2, 'Café du Moulin', 'Lyon'),
  (3, 'Harbour Hostel', 'Bergen'),
  (4, '西湖面馆', '杭州');

CREATE TABLE IF NOT EXISTS enriched_orders (
  order_id  INTEGER PRIMARY KEY,
  order_day TEXT,
  customer  TEXT,
  city      TEXT,
  item      TEXT,
  total     NUMERIC
);
