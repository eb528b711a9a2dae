add_subdirectory(sets)
add_subdirectory(learn)
add_subdirectory(import)
add_subdirectory(vote)
add_subdirectory(report)
add_subdirectory(simulate)
add_subdirectory(adapt)
add_subdirectory(watch)

add_executable(rb-trainer
  main.cc commands/adapt_command.cc commands/auto.cc commands/calibrate.cc
  commands/default_model.cc commands/ensemble.cc
  commands/evaluate.cc commands/import_model.cc commands/import_set.cc commands/inject.cc
  commands/known_objects.cc commands/label.cc commands/list.cc commands/model_command.cc
  commands/pretrain.cc commands/quick_build.cc commands/set_command.cc commands/simulate.cc
  commands/study.cc commands/subtract.cc commands/train.cc commands/watch.cc)
target_link_libraries(rb-trainer
  PRIVATE rb_adapt rb_sets rb_learn rb_import rb_vote rb_report rb_simulate rb_table rb_watch)
