unit_tests += files(
  'decode_test.c',
  'marks_test.c',
)
