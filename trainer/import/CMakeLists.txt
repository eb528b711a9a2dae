add_library(rb_import import_model.cc onnx_input.cc)
target_link_libraries(rb_import PUBLIC rb_learn rb_onnx)
