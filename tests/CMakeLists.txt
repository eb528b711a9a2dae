find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_library(rb_test_files support/alerts.cc support/files.cc)
target_link_libraries(rb_test_files
  PUBLIC rb_image GTest::gmock
  PRIVATE PkgConfig::libzstd Snappy::snappy ZLIB::ZLIB)
target_compile_definitions(rb_test_files PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(rb_test_support support/programs.cc support/render.cc support/sky.cc
                            support/stamp_sets.cc support/star_field.cc)
target_link_libraries(rb_test_support
  PUBLIC rb_test_files rb_simulate rb_sky rb_sets GTest::gmock_main
  PRIVATE rb_network)
target_compile_definitions(rb_test_support PUBLIC BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

add_library(rb_real_server server/real_server.cc)
target_link_libraries(rb_real_server PUBLIC rb_test_support rb_wire rb_scorer_proto)
target_compile_options(rb_real_server PRIVATE -O0)

add_subdirectory(fuzz)

function(rb_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;SUPPORT;LIBRARIES" ${ARGN})
  if(NOT ARG_SUPPORT)
    set(ARG_SUPPORT rb_test_support)
  endif()
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_SUPPORT} ${ARG_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  # The tests' own code is most of the build and none of the run time.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${name})
endfunction()

rb_test(common_test
  SOURCES common/base/base_test.cc common/image/input_test.cc common/image/missing_test.cc
          common/formats/csv_table_test.cc common/formats/frame_test.cc
          common/formats/header_test.cc common/formats/plane_files_test.cc
          common/formats/stamp_file_test.cc common/frames/frame_list_test.cc
          common/sky/align_test.cc common/sky/detect_test.cc common/sky/quality_test.cc
          common/sky/fast_paths_test.cc common/sky/subtract_test.cc
          common/model/forest_test.cc common/registry/registry_test.cc
  LIBRARIES rb_forest rb_model_kinds rb_registry rb_manifest_proto rb_frames hwy::hwy
            Eigen3::Eigen opencv_core opencv_imgproc)

rb_test(trainer_test
  SOURCES trainer/figures_test.cc trainer/frame_sets_test.cc trainer/grow_tree_test.cc
          trainer/import_set_test.cc trainer/metrics_test.cc trainer/quick_build_test.cc
          trainer/split_test.cc trainer/stored_formats_test.cc trainer/train_test.cc
  LIBRARIES rb_report rb_manifest_proto)

rb_test(network_test
  SOURCES common/model/backbones_test.cc common/model/fused_network_test.cc
          common/model/network_test.cc trainer/augmentation_test.cc
          trainer/descent_test.cc trainer/network_training_test.cc trainer/voting_test.cc
  LIBRARIES rb_vote nlohmann_json::nlohmann_json)

rb_test(programs_test
  SOURCES client/table_test.cc programs/awkward_frames_test.cc programs/client_test.cc
          programs/interruptions_test.cc
          programs/command_line_test.cc programs/evaluate_test.cc programs/networks_test.cc
          programs/real_subtraction_test.cc programs/saao_test.cc programs/scan_test.cc
  LIBRARIES rb_client rb_scorer_proto rb_report rb_manifest_proto)
add_dependencies(programs_test programs)

# Links little, so that ThreadSanitizer's build is small.
rb_test(concurrency_test
  SOURCES server/admission_test.cc server/reloader_test.cc server/routes_test.cc
          server/scoring_call_test.cc
  SUPPORT rb_test_files GTest::gmock_main
  LIBRARIES rb_scoring_call rb_manifest_proto rb_scorer_proto)

rb_test(server_test
  SOURCES server/lifecycle_test.cc server/metrics_test.cc server/publish_faults_test.cc
          server/reload_test.cc server/service_test.cc server/slow_parties_test.cc
          server/tls_test.cc
  LIBRARIES rb_real_server rb_client rb_scorer_proto rb_report rb_manifest_proto)
add_dependencies(server_test programs)

rb_test(generic_test
  SOURCES programs/adapt_test.cc programs/generic_test.cc trainer/simulate_test.cc
  LIBRARIES rb_learn rb_manifest_proto nlohmann_json::nlohmann_json)
target_compile_definitions(generic_test PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}")
add_dependencies(generic_test programs)

rb_test(survey_test
  SOURCES common/base/folder_walk_test.cc common/formats/alert_test.cc common/formats/avro_test.cc
          common/formats/catalogue_test.cc common/formats/cutout_test.cc
          common/formats/pictures_test.cc common/formats/samples_test.cc
          common/image/scaling_test.cc common/model/plain_cnn_test.cc fuzz/replay_test.cc
          programs/alerts_test.cc
          programs/catalogues_test.cc programs/examples_test.cc support/onnx_models.cc
          trainer/import_model_test.cc
  LIBRARIES rb_client rb_fuzz_targets rb_import rb_manifest_proto rb_scorer_proto rbserve_client
            libjpeg-turbo::turbojpeg nlohmann_json::nlohmann_json ONNX::onnx PNG::PNG)
target_compile_definitions(survey_test PRIVATE CPP_EXAMPLE="$<TARGET_FILE:score-example>")
add_dependencies(survey_test programs score-example)

rb_test(deploy_test
  SOURCES deploy/api_server.cc deploy/kubernetes_test.cc deploy/packaging_test.cc
          deploy/replicas_test.cc manual/commands_test.cc manual/pages_test.cc
          programs/watch_test.cc trainer/watch_test.cc
  LIBRARIES rb_real_server rb_watch rb_manifest_proto rb_scorer_proto
            nlohmann_json::nlohmann_json re2::re2)
target_compile_definitions(deploy_test PRIVATE VERSION="${PROJECT_VERSION}")
add_dependencies(deploy_test programs)
