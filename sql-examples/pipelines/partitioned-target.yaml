# Keeps the orders in a partition for each month, made when its first order arrives.
# one-table.yaml says how to run it.

source:
  type: mysql
  hostname: ${mysql_host}
  port: ${mysql_port}
  username: reader
  password: ${secret_values.mysql_password}
  tables: shop.orders

sink:
  type: hologres
  endpoint: ${postgres_host}:${postgres_port}
  dbname: mart
  username: writer
  password: ${secret_values.postgres_password}
  createparttable: true

transform:
  - source-table: shop.orders
    projection: \*, DATE_FORMAT(ordered_at, 'yyyyMM') AS order_month
    primary-keys: id, order_month
    partition-keys: order_month
