# Builds on its own too, with nothing of rbserve's but the .proto:
#   cmake -S examples/cpp -B example && cmake --build example
cmake_minimum_required(VERSION 3.25)
project(rbserve_example LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CXX_STANDARD 20)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)  # Abseil must be used as it was built, with NDEBUG.
  endif()
  find_package(Protobuf CONFIG REQUIRED)
  find_package(gRPC CONFIG REQUIRED)
  set(protos ${PROJECT_SOURCE_DIR}/../../proto)
  cmake_path(NORMAL_PATH protos)
  add_library(rb_scorer_proto OBJECT ${protos}/rbserve/v1/scorer.proto)
  target_link_libraries(rb_scorer_proto PUBLIC gRPC::grpc++ protobuf::libprotobuf)
  target_include_directories(rb_scorer_proto PUBLIC ${PROJECT_BINARY_DIR})
  protobuf_generate(TARGET rb_scorer_proto IMPORT_DIRS ${protos})
  protobuf_generate(
    TARGET rb_scorer_proto IMPORT_DIRS ${protos}
    LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
    PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")
endif()

add_library(rbserve_client rbserve_client.cc)
target_link_libraries(rbserve_client PUBLIC rb_scorer_proto)

add_executable(score-example score.cc)
target_link_libraries(score-example PRIVATE rbserve_client rb_scorer_proto)
set_target_properties(score-example PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
