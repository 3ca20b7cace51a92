sources += files(
  'blackhole.c',
  'datagen.c',
  'generator.c',
  'print.c',
)
