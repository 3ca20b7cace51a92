sources += files('jdbc.c')
