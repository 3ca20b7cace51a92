# Sends shop.orders to ods.shop_orders, and so on for each table. one-table.yaml says how to run it.

source:
  type: mysql
  hostname: ${mysql_host}
  port: ${mysql_port}
  username: reader
  password: ${secret_values.mysql_password}
  tables: shop.\.*

sink:
  type: hologres
  endpoint: ${postgres_host}:${postgres_port}
  dbname: mart
  username: writer
  password: ${secret_values.postgres_password}

route:
  - source-table: shop.\.*
    sink-table: ods.shop_<>
    replace-symbol: <>
