unit_tests += [files('fuzz_findings_test.c'), fuzz_targets]
