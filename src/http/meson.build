dependencies += dependency('libmicrohttpd')

sources += custom_target(
  input: 'page.html',
  output: 'page_bytes.h',
  command: [find_program('xxd'), '-i'],
  feed: true,
  capture: true,
)

sources += files(
  'prometheus.c',
  'server.c',
  'status_json.c',
)
