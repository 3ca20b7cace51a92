-- The source tables of this folder's jobs, for the MySQL or MariaDB database `shop`.
-- Their user, `reader`, needs SELECT, REPLICATION SLAVE and REPLICATION CLIENT.
CREATE TABLE orders (
  id         BIGINT PRIMARY KEY,
  status     VARCHAR(16) NOT NULL,
  amount     DECIMAL(10, 2) NOT NULL,
  ordered_at DATETIME NOT NULL
);
CREATE TABLE customers_1 (id INT PRIMARY KEY, name VARCHAR(60) NOT NULL);
CREATE TABLE customers_2 (id BIGINT PRIMARY KEY, name VARCHAR(60) NOT NULL, city VARCHAR(60));
CREATE TABLE tmp_import (id INT PRIMARY KEY);

INSERT INTO orders VALUES
  (1, 'PAID', 12.80, '2025-02-27 08:15:00'),
  (2, 'NEW', 18.50, '2025-03-03 09:40:12');
INSERT INTO customers_1 VALUES (1, 'Corner Bakery');
INSERT INTO customers_2 VALUES (1, 'Café du Moulin', 'Lyon');
