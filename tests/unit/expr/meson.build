unit_tests += files(
  'expr_test.c',
)
