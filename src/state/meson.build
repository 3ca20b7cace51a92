dependencies += dependency('sqlite3')
dependencies += dependency('rocksdb')

sources += files(
  'change_block.c',
  'epoch_log.c',
  'keyed_table.c',
  'ordered_table.c',
  'spill.c',
  'sqlite_file.c',
  'state_table.c',
  'store.c',
  'timer_table.c',
)
