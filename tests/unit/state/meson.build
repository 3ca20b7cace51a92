unit_tests += files(
  'store.c',
  'stored_table.c',
  'tables.c',
)
