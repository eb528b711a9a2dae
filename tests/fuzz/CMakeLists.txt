add_library(rb_fuzz_targets targets.cc)
target_link_libraries(rb_fuzz_targets
  PUBLIC rb_test_files
  PRIVATE rb_forest rb_formats rb_registry rb_request rb_safetensors)

# Without libFuzzer, this keeps the entry points compiled and linted.
add_library(rb_fuzz_main OBJECT fuzz_main.cc)
target_link_libraries(rb_fuzz_main PUBLIC rb_fuzz_targets)

if(RBSERVE_FUZZ)
  add_executable(rb-fuzz)
  target_link_libraries(rb-fuzz PRIVATE rb_fuzz_main rb_manifest_proto rb_scorer_proto)
  target_link_options(rb-fuzz PRIVATE -fsanitize=fuzzer)
endif()
