add_library(rb_model_kinds device_option.cc kinds.cc)
target_link_libraries(rb_model_kinds PUBLIC rb_model rb_cli
                      PRIVATE rb_ensemble rb_forest rb_network rb_onnx)
