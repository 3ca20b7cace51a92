sources += files(
  'cluster.c',
  'completion.c',
  'help.c',
  'job_list.c',
  'listing.c',
  'results.c',
  'session.c',
  'session_answers.c',
  'session_config.c',
  'session_jobs.c',
)
