dependencies += dependency('libedit')

sources += files(
  'arguments.c',
  'console.c',
  'full_screen.c',
  'grid.c',
  'line_editor.c',
  'live_rows.c',
  'output.c',
  'output_csv.c',
  'output_json.c',
  'output_live.c',
  'output_table.c',
  'shell.c',
  'shown_text.c',
  'signals.c',
)
