fuzz_targets = files('checkpoint.c', 'formats.c', 'jobs.c', 'mysql.c', 'targets.c')

# Only clang can link it; otherwise it is here for clang-tidy.
executable('fuzz', 'entry.c', fuzz_targets, dependencies: core, link_args: '-fsanitize=fuzzer',
  build_by_default: false)
