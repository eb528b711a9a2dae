add_library(rb_adapt auto.cc calibrate.cc fine_tune.cc pretrain.cc)
target_link_libraries(rb_adapt PUBLIC rb_report rb_simulate rb_vote)
