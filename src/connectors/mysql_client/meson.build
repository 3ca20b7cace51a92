dependencies += dependency('mysqlclient', include_type: 'system')

sources += files(
  'client.c',
  'column.c',
  'config.c',
  'geometry.c',
  'value.c',
)
