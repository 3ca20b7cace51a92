# Makes every change of shop.orders in PostgreSQL too: a column that is renamed, dropped or given
# another type, and even a TRUNCATE. one-table.yaml says how to run it.

source:
  type: mysql
  hostname: ${mysql_host}
  port: ${mysql_port}
  username: reader
  password: ${secret_values.mysql_password}
  tables: shop.orders

sink:
  type: postgres
  hostname: ${postgres_host}
  port: ${postgres_port}
  dbname: mart
  username: writer
  password: ${secret_values.postgres_password}
  sink.delivery-guarantee: exactly-once

pipeline:
  schema.change.behavior: evolve
