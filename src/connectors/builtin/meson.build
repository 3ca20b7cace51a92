sources += files(
  'blackhole.c',
  'datagen.c',
  'generator.c',
  'print.c',
  'values_sink.c',
)
