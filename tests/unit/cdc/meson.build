unit_tests += files(
  'rds_api_test.c',
)
