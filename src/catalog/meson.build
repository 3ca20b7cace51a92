sources += files(
  'catalog.c',
  'definition.c',
  'entries.c',
  'show_create.c',
  'table_options.c',
  'variables.c',
)
