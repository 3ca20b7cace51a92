# Keeps every table of shop, but for the temporary ones, in the schema shop of Hologres or
# PostgreSQL. one-table.yaml says how to run it.

source:
  type: mysql
  hostname: ${mysql_host}
  port: ${mysql_port}
  username: reader
  password: ${secret_values.mysql_password}
  tables: shop.\.*
  tables.exclude: shop.tmp_\.*

sink:
  type: hologres
  endpoint: ${postgres_host}:${postgres_port}
  dbname: mart
  username: writer
  password: ${secret_values.postgres_password}
