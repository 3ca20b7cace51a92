sources += files(
  'job_list.c',
  'listing.c',
  'results.c',
  'session.c',
  'session_config.c',
)
