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
  'log.c',
  'map_entry.c',
  'memory.c',
  'option.c',
  'pool.c',
  'str.c',
  'suggest.c',
  'thread.c',
)

curl = dependency('libcurl', required: get_option('http_client'))
summary('http_client', curl.found(), section: 'Features')
dependencies += curl
sources += files(curl.found() ? 'http_client.c' : 'http_client_absent.c')

subdir('values')
