add_library(rb_ensemble ensemble_model.cc)
target_link_libraries(rb_ensemble PUBLIC rb_model rb_registry)
