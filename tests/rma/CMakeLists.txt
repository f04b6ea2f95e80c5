farside_core_test(rma farside_runtime)

# The windows between hosts once more: with late and reordered frames, and with UCX's put and get.
foreach(way SHUFFLE RDMA)
  string(TOLOWER rma.${way} test)
  add_test(NAME ${test} COMMAND rma_test --gtest_filter=SeveralHosts/*)
  set_tests_properties(${test} PROPERTIES TIMEOUT 300 LABELS core ENVIRONMENT FARSIDE_${way}=1)
endforeach()
