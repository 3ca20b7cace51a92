sources += files('connector.c')
