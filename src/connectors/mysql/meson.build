sources += files('mysql.c')
