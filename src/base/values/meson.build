dependencies += [
  # Linked in, with the little that it needs of C++'s library: loading all of that costs 1 MB.
  declare_dependency(
    dependencies: meson.get_compiler('cpp').find_library('double-conversion', static: true),
    link_args: ['-static-libstdc++', '-static-libgcc'],
  ),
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
  'table_pattern.c',
  'time_zone.c',
  'tzif.c',
)
