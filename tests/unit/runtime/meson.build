unit_tests += files(
  'inbox.c',
)
