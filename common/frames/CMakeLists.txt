add_library(rb_frames assumptions.cc astrometry.cc catalogued.cc frame_list.cc frame_loop.cc
                      frame_options.cc frame_reader.cc given_difference.cc outputs.cc
                      stamp_options.cc subtractor.cc)
target_link_libraries(rb_frames PUBLIC rb_formats rb_sky rb_cli)
