# Logic, numbers and collections.
sources += files(
  'arithmetic.c',
  'array.c',
  'comparison.c',
  'conditional.c',
  'construction.c',
  'conversion.c',
  'logic.c',
  'map.c',
  'math.c',
  'rounding.c',
)

# Text, time and JSON.
sources += files(
)
