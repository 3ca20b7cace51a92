sources += files(
  'filesystem.c',
)
