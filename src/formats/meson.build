sources += files(
  'charset.c',
  'csv.c',
  'csv_header.c',
  'csv_reader.c',
  'csv_writer.c',
  'decoder.c',
  'format.c',
  'marks.c',
  'raw.c',
  'scalar_plain.c',
  'scalar_reader.c',
  'scalar_writer.c',
)
