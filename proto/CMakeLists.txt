# An object library, so that descriptors which only reflection uses still reach the program.
function(rb_proto_library name proto)
  add_library(${name} OBJECT ${proto})
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf)
  target_include_directories(${name} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  protobuf_generate(TARGET ${name} IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

rb_proto_library(rb_manifest_proto rbserve/v1/manifest.proto)
rb_proto_library(rb_health_proto grpc/health/v1/health.proto)
rb_proto_library(rb_scorer_proto rbserve/v1/scorer.proto)
target_link_libraries(rb_scorer_proto PUBLIC gRPC::grpc++)
protobuf_generate(
  TARGET rb_scorer_proto IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR}
  LANGUAGE grpc GENERATE_EXTENSIONS .grpc.pb.h .grpc.pb.cc
  PLUGIN "protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>")

add_custom_target(rb_generated DEPENDS rb_manifest_proto rb_health_proto rb_scorer_proto)
