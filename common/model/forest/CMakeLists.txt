add_library(rb_forest forest.cc forest_file.cc forest_model.cc mask_engine.cc walk_engine.cc)
target_link_libraries(rb_forest PUBLIC rb_model PRIVATE hwy::hwy)
