unit_tests += files(
  'containers.c',
  'option.c',
  'pool.c',
)
