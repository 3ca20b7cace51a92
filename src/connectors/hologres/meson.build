dependencies += dependency('libcrypto')

sources += files(
  'hologres.c',
  'server.c',
)
