add_library(rb_sets quick_build.cc star_cuts.cc set_reader.cc set_writer.cc)
target_link_libraries(rb_sets PUBLIC rb_frames)
