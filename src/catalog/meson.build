sources += files(
  'catalog.c',
  'catalog_file.c',
  'definition.c',
  'entries.c',
  'live.c',
  'live_type.c',
  'show.c',
  'show_create.c',
  'table_options.c',
  'variables.c',
)
