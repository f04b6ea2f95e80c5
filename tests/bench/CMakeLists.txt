farside_core_test(bench farside_bench bench-harness)
