dependencies += dependency('sqlite3')

rocksdb = dependency('rocksdb')
dependencies += rocksdb.partial_dependency(compile_args: true, includes: true)
rocksdb_version = rocksdb.version().split('.')
configure_file(
  output: 'rocksdb_soname.h',
  configuration: {'ROCKSDB_SONAME': '"librocksdb.so.@0@.@1@"'.format(rocksdb_version[0], rocksdb_version[1])},
)

sources += files(
  'change_block.c',
  'epoch_log.c',
  'keyed_table.c',
  'ordered_table.c',
  'rocksdb_library.c',
  'spill.c',
  'sqlite_file.c',
  'state_table.c',
  'store.c',
  'timer_table.c',
)
