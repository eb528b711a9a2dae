# The package's own target names a folder of headers that is one level too high.
find_path(ORT_HEADERS onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime/core/session REQUIRED)

add_library(rb_onnx onnx_graph.cc onnx_model.cc onnx_session.cc plain_cnn.cc)
target_include_directories(rb_onnx SYSTEM PRIVATE ${ORT_HEADERS})
target_link_libraries(rb_onnx
  PUBLIC rb_model rb_registry ONNX::onnx_proto
  PRIVATE rb_fused onnxruntime::onnxruntime)
