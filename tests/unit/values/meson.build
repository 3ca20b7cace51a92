unit_tests += files(
  'datetime_test.c',
  'decimal_test.c',
  'encoding_test.c',
  'number_test.c',
  'regex_test.c',
)
