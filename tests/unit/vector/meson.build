unit_tests += files(
  'packed_row.c',
)
