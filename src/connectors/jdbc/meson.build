sources += files('jdbc.c', 'pipeline_sinks.c')
