add_library(rb_model model.cc score.cc)
target_link_libraries(rb_model PUBLIC rb_image)

add_subdirectory(ensemble)
add_subdirectory(forest)
add_subdirectory(network)
add_subdirectory(onnx)
