# Logic, numbers and collections.
sources += files(
)

# Text, time and JSON.
sources += files(
)
