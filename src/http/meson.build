microhttpd = dependency('libmicrohttpd', required: get_option('status_page'))
summary('status_page', microhttpd.found(), section: 'Features')
if not microhttpd.found()
  sources += files('server_absent.c')
  subdir_done()
endif

dependencies += microhttpd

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
