find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_library(rb_test_support support/files.cc support/programs.cc support/sky.cc
                            support/stamp_sets.cc support/star_field.cc)
target_link_libraries(rb_test_support 
  PUBLIC rb_simulate rb_sky rb_sets GTest::gmock_main GTest::gmock
  PRIVATE rb_network)
target_compile_definitions(rb_test_support
  PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}" BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

function(rb_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE rb_test_support ${ARG_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  # The tests' own code is most of the build and none of the run time.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

rb_test(common_test
  SOURCES common/base/base_test.cc common/image/input_test.cc common/image/missing_test.cc
          common/formats/csv_table_test.cc common/formats/frame_test.cc
          common/formats/stamp_file_test.cc common/frames/frame_list_test.cc
          common/sky/align_test.cc common/sky/detect_test.cc common/sky/quality_test.cc
          common/sky/subtract_test.cc
          common/model/forest_test.cc common/registry/registry_test.cc
  LIBRARIES rb_forest rb_model_kinds rb_registry rb_manifest_proto rb_frames hwy::hwy
            Eigen3::Eigen)

rb_test(trainer_test
  SOURCES trainer/figures_test.cc trainer/frame_sets_test.cc trainer/grow_tree_test.cc
          trainer/import_set_test.cc trainer/metrics_test.cc trainer/quick_build_test.cc
          trainer/split_test.cc trainer/stored_formats_test.cc trainer/train_test.cc
  LIBRARIES rb_report rb_manifest_proto)

rb_test(network_test
  SOURCES common/model/backbones_test.cc common/model/network_test.cc trainer/augmentation_test.cc
          trainer/descent_test.cc trainer/network_training_test.cc trainer/voting_test.cc
  LIBRARIES rb_vote nlohmann_json::nlohmann_json)

rb_test(programs_test
  SOURCES client/table_test.cc server/service_test.cc programs/client_test.cc
          programs/command_line_test.cc programs/evaluate_test.cc programs/networks_test.cc
          programs/real_subtraction_test.cc programs/saao_test.cc programs/scan_test.cc
  LIBRARIES rb_client rb_scorer_proto rb_report rb_manifest_proto)
add_dependencies(programs_test programs)
