sources += files(
  'batch.c',
  'packed_row.c',
  'schema.c',
  'type.c',
  'value_text.c',
  'vector.c',
)
