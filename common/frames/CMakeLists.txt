add_library(rb_frames frame_options.cc frame_reader.cc)
target_link_libraries(rb_frames PUBLIC rb_formats rb_sky rb_cli)
