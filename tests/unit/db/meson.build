unit_tests += files(
  'akv4_test.c',
  'epoch_log_test.c',
  'rounds_test.c',
)
