add_library(rb_image candidate.cc image.cc input.cc missing.cc scaling.cc)
target_link_libraries(rb_image PUBLIC rb_base)
