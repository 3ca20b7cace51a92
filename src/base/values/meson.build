dependencies += [
  dependency('double-conversion'),
  dependency('libcrypto'),
]

sources += files(
  'datetime.c',
  'decimal.c',
  'encoding.c',
  'float_digits.cc',
  'number.c',
  'time_zone.c',
  'tzif.c',
)
