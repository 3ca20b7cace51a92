# Also copies each table that is created in shop while the job runs. one-table.yaml says how to
# run it.

source:
  type: mysql
  hostname: ${mysql_host}
  port: ${mysql_port}
  username: reader
  password: ${secret_values.mysql_password}
  tables: shop.\.*
  scan.binlog.newly-added-table.enabled: true

sink:
  type: postgres
  hostname: ${postgres_host}
  port: ${postgres_port}
  dbname: mart
  username: writer
  password: ${secret_values.postgres_password}
