dependencies += dependency('sqlite3')

sources += files(
  'change_block.c',
  'epoch_log.c',
  'keyed_table.c',
  'ordered_table.c',
  'sqlite_file.c',
  'store.c',
)
