unit_tests += files('widening_test.c')
