dependencies += dependency('rdkafka', version: '>= 2.0', include_type: 'system')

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
  'record.c',
  'run.c',
  'scan_options.c',
  'sink.c',
  'source.c',
  'writer.c',
)
