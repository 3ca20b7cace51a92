dependencies += dependency('yaml-0.1')

sources += files(
  'create_as.c',
  'create_as_insert.c',
  'create_as_pipeline.c',
  'document.c',
  'evolution.c',
  'fitting.c',
  'pipeline.c',
  'renames.c',
  'route.c',
  'router.c',
  'schema_policy.c',
  'transform.c',
  'transform_bind.c',
  'widening.c',
  'yaml_blocks.c',
  'yaml_job.c',
  'yaml_transform.c',
)
