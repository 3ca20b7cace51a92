unit_tests = files('check.c')

foreach folder : [
  'base', 'values', 'vector', 'sql', 'expr', 'state', 'runtime', 'formats', 'db', 'cdc',
  'pipeline', 'engine',
]
  subdir(folder)
endforeach

executable('unit-tests', unit_tests, dependencies: core, include_directories: include_directories('.'))
