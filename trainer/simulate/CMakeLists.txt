add_library(rb_simulate render.cc survey.cc)
target_link_libraries(rb_simulate PUBLIC rb_formats PRIVATE rb_sky)
