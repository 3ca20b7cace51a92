subdir('functions')

sources += files(
)
