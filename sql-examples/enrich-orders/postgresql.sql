-- The target of ../enrich-orders.sql, for the PostgreSQL database `mart` and its user `writer`.
CREATE TABLE enriched_orders (
  id         BIGINT PRIMARY KEY,
  status     TEXT NOT NULL,
  amount     NUMERIC(10, 2) NOT NULL,
  ordered_at TIMESTAMP(3) NOT NULL,
  customer   TEXT,
  city       TEXT
);
