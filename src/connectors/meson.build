sources += files('registry.c')

subdir('builtin')
subdir('filesystem')
subdir('mysql_client')
subdir('cdc')
subdir('db')
subdir('jdbc')
subdir('mysql')
