# Merges customers_1 and customers_2 into one table. Their ids overlap, so the shard's name joins
# the key. one-table.yaml says how to run it.

source:
  type: mysql
  hostname: ${mysql_host}
  port: ${mysql_port}
  username: reader
  password: ${secret_values.mysql_password}
  tables: shop.customers_[0-9]+

sink:
  type: hologres
  endpoint: ${postgres_host}:${postgres_port}
  dbname: mart
  username: writer
  password: ${secret_values.postgres_password}

transform:
  - source-table: shop.customers_[0-9]+
    projection: __table_name__ AS shard, \*
    primary-keys: shard, id

route:
  - source-table: shop.customers_[0-9]+
    sink-table: shop.customers
