-- The source tables of ../enrich-orders.sql, for the MySQL or MariaDB database `shop`.
-- The job's user, `reader`, needs SELECT, REPLICATION SLAVE and REPLICATION CLIENT.
CREATE TABLE customers (id INT PRIMARY KEY, name VARCHAR(60) NOT NULL, city VARCHAR(60));

CREATE TABLE orders (
  id          BIGINT PRIMARY KEY,
  customer_id INT,
  status      VARCHAR(16) NOT NULL,
  amount      DECIMAL(10, 2) NOT NULL,
  ordered_at  DATETIME(3) NOT NULL
);

INSERT INTO customers VALUES
  (1, 'Corner Bakery', 'Leeds'),
  (2, 'Café du Moulin', 'Lyon'),
  (3, 'Harbour Hostel', 'Bergen');

INSERT INTO orders VALUES
  (1, 1, 'PAID', 12.80, '2025-03-03 08:15:00'),
  (2, 3, 'NEW', 18.50, '2025-03-03 09:40:12'),
  (3, 2, 'NEW', 9.50, '2025-03-04 11:02:45');
