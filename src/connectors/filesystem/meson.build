dependencies += [dependency('libzstd'), dependency('zlib')]

sources += files(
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
