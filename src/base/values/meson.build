dependencies += [
  dependency('double-conversion'),
  dependency('libcrypto'),
  dependency('libpcre2-8'),
]

sources += files(
  'date_pattern.c',
  'date_pattern_parse.c',
  'datetime.c',
  'decimal.c',
  'encoding.c',
  'float_digits.cc',
  'json.c',
  'number.c',
  'regex.c',
  'regex_syntax.c',
  'time_zone.c',
  'tzif.c',
)
