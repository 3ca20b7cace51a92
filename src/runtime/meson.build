sources += files(
  'control.c',
  'coordinator.c',
  'exchange.c',
  'feed.c',
  'inbox.c',
  'job.c',
  'operator.c',
  'recovery.c',
  'state_fit.c',
  'task.c',
  'work_queue.c',
)
