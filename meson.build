project('millrace', 'c', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['buildtype=release', 'c_std=gnu11', 'cpp_std=c++17', 'warning_level=2', 'werror=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DMILLRACE_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wvla',
  '-Wmissing-prototypes',
  '-Wno-missing-field-initializers',
  '-Wno-unused-parameter', # Callbacks share one signature.
  language: 'c',
)

includes = include_directories('src', '.')
dependencies = [dependency('threads'), cc.find_library('m')]
sources = []

# A folder may include only those before it; `./dev lint` checks that against this list.
layers = [
  'base', 'vector', 'sql', 'expr', 'state', 'runtime', 'operators', 'formats', 'connectors',
  'catalog', 'plan', 'pipeline', 'audit', 'flink', 'engine', 'http', 'cli',
]
foreach layer : layers
  subdir('src' / layer)
endforeach

core = declare_dependency(
  link_with: static_library('core', sources, include_directories: includes, dependencies: dependencies),
  include_directories: includes,
  dependencies: dependencies,
)

executable('millrace', 'src/cli/main.c', dependencies: core, install: true)

# The tests run under sanitizers. Any other build is for use, and makes these only when asked.
is_for_tests = get_option('b_sanitize') != 'none'
executable('write-reference', 'tools/write_reference.c', dependencies: core, build_by_default: is_for_tests)

# What takes the place of each optional feature. It is here for clang-tidy.
static_library('absent',
  'src/base/http_client_absent.c',
  'src/cli/shell_absent.c',
  'src/connectors/kafka/absent.c',
  'src/http/server_absent.c',
  'src/state/spill_absent.c',
  dependencies: core,
  build_by_default: false,
)

subdir('packaging')
subdir('tests/fuzz/targets')
subdir('tests/unit')
