sources += files(
  'arguments.c',
  'console.c',
  'full_screen.c',
  'grid.c',
  'live_rows.c',
  'output.c',
  'output_csv.c',
  'output_json.c',
  'output_live.c',
  'output_table.c',
  'shown_text.c',
  'signals.c',
)

libedit = dependency('libedit', required: get_option('shell'))
summary('shell', libedit.found(), section: 'Features')
dependencies += libedit
sources += libedit.found() ? files('line_editor.c', 'shell.c') : files('shell_absent.c')
