unit_tests += files(
  'limits_test.c', 'rds_api_test.c',
)
