dependencies += dependency('mysqlclient', include_type: 'system')

sources += files(
  'client.c',
  'column.c',
  'column_type.c',
  'config.c',
  'geometry.c',
  'value.c',
)
