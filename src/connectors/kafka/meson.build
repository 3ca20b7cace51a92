sources += files('record.c') # It needs no library, and a fuzz target reads its format.

rdkafka = dependency('rdkafka', version: '>= 2.0', include_type: 'system', required: get_option('kafka'))
summary('kafka', rdkafka.found(), section: 'Features')
if not rdkafka.found()
  sources += files('absent.c')
  subdir_done()
endif

dependencies += rdkafka

sources += files(
  'check.c',
  'client.c',
  'connector.c',
  'key_store.c',
  'layout.c',
  'marker.c',
  'partitions.c',
  'pipeline_sink.c',
  'producer.c',
  'properties.c',
  'run.c',
  'scan_options.c',
  'sink.c',
  'source.c',
  'writer.c',
)
