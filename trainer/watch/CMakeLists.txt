add_library(rb_watch inbox.cc intake.cc ledger.cc trial.cc watcher.cc)
target_link_libraries(rb_watch PUBLIC rb_adapt PRIVATE re2::re2)
