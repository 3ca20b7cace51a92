unit_tests = files('check.c')

foreach folder : [
  'base', 'values', 'vector', 'sql', 'expr', 'state', 'runtime', 'formats', 'db', 'cdc',
  'pipeline', 'engine',
]
  subdir(folder)
endforeach

# The scenarios build their own; this is for clang-tidy.
shared_module('faulty_files', '../harness/faulty_files.c', build_by_default: false)

executable('unit-tests', unit_tests, dependencies: core, include_directories: include_directories('.'),
  build_by_default: is_for_tests)
