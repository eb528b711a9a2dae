add_library(rb_model model.cc score.cc)
target_link_libraries(rb_model PUBLIC rb_image)

add_subdirectory(ensemble)
add_subdirectory(forest)
add_subdirectory(network)
add_subdirectory(onnx)

add_library(rb_model_kinds device_option.cc kinds.cc)
target_link_libraries(rb_model_kinds PUBLIC rb_model rb_cli
                      PRIVATE rb_ensemble rb_forest rb_network rb_onnx)
