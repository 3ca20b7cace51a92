dependencies += dependency('libedit')

sources += files(
  'arguments.c',
  'line_editor.c',
  'output.c',
  'output_csv.c',
  'output_json.c',
  'output_table.c',
  'shell.c',
  'signals.c',
)
