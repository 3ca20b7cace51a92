unit_tests += files(
  'store.c',
)
