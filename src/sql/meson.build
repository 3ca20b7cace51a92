sources += custom_target(
  input: meson.project_source_root() / 'grammar/sql.y',
  output: ['sql.c', 'sql.h'],
  command: [find_program('lemon'), '-q', '-d@OUTDIR@', '@INPUT@'],
)

sources += files(
  'ast.c',
  'build.c',
  'build_expr.c',
  'build_literal.c',
  'build_query.c',
  'build_statement.c',
  'build_type.c',
  'keywords.c',
  'parser.c',
  'secrets.c',
  'source_text.c',
  'statement.c',
  'syntax_error.c',
  'tokenizer.c',
)
