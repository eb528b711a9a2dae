add_library(rb_model score.cc)
target_link_libraries(rb_model PUBLIC rb_image)

add_subdirectory(forest)

add_library(rb_model_kinds kinds.cc)
target_link_libraries(rb_model_kinds PUBLIC rb_model PRIVATE rb_forest)
