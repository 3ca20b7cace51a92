dependencies += [dependency('zlib'), dependency('libzstd')]

ddl_grammar = custom_target('mysql_ddl',
  input: meson.project_source_root() / 'grammar/mysql_ddl.y',
  output: ['mysql_ddl.c', 'mysql_ddl.h'],
  command: [find_program('lemon'), '-q', '-d@OUTDIR@', '@INPUT@'],
)

# A library of its own, since what lemon writes does not pass our warnings.
dependencies += declare_dependency(
  sources: ddl_grammar[1],
  link_with: static_library('mysql_ddl', ddl_grammar,
    include_directories: includes,
    c_args: ['-Wno-unused-variable', '-Wno-type-limits', '-Wno-missing-prototypes'],
  ),
)

sources += files(
  'binary_json.c',
  'block_builder.c',
  'charset.c',
  'connector.c',
  'correction.c',
  'ddl_column.c',
  'ddl_parser.c',
  'event.c',
  'gtid_set.c',
  'json_diff.c',
  'kept_changes.c',
  'labels.c',
  'log_block.c',
  'log_dump.c',
  'log_layout.c',
  'log_position.c',
  'log_reader.c',
  'log_value.c',
  'prepared_xa.c',
  'range.c',
  'range_key.c',
  'row_shape.c',
  'run_plan.c',
  'schema_history.c',
  'session.c',
  'snapshot.c',
  'source.c',
  'source_state.c',
  'spool.c',
  'startup.c',
  'table_schema.c',
  'transaction.c',
)
