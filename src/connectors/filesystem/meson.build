dependencies += [dependency('libzstd'), dependency('zlib')]

sources += files(
  'check.c',
  'filesystem.c',
  'input.c',
  'listing.c',
  'lookup.c',
  'part_file.c',
  'partition.c',
  'scan.c',
  'sink.c',
  'source.c',
)
