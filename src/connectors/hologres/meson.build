dependencies += dependency('libcrypto')

sources += files(
  'hologres.c',
  'pipeline_sink.c',
  'server.c',
  'writing.c',
)
