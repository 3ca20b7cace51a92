sources += files(
  'apache_options.c',
  'flink_script.c',
  'gateway.c',
  'gateway_rows.c',
  'handover.c',
  'option_rules.c',
)
