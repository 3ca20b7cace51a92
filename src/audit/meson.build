sources += files(
  'chain.c',
  'check.c',
  'comparison.c',
  'copies.c',
  'lineage.c',
  'likeness.c',
  'origin.c',
  'suspects.c',
  'sweep.c',
  'target.c',
  'verify.c',
)
