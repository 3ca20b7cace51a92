unit_tests = files('check.c')

foreach folder : [
  'base', 'values', 'vector', 'sql', 'expr', 'state', 'runtime', 'formats', 'db', 'cdc',
  'engine',
]
  subdir(folder)
endforeach

executable('unit-tests', unit_tests, dependencies: core, include_directories: include_directories('.'))
