farside_core_test(base farside_base)
