dependencies += dependency('libcurl')
dependencies += [dependency('libuv'), dependency('libxxhash'), cc.find_library('unistring')]

sources += files(
  'amount.c',
  'arena.c',
  'buffer.c',
  'byte_reader.c',
  'clock.c',
  'error.c',
  'files.c',
  'hash_map.c',
  'http_client.c',
  'log.c',
  'map_entry.c',
  'memory.c',
  'option.c',
  'pool.c',
  'str.c',
  'suggest.c',
  'thread.c',
)

subdir('values')
