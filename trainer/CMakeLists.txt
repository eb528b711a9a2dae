add_subdirectory(sets)
add_subdirectory(learn)
add_subdirectory(report)
add_subdirectory(simulate)

add_executable(rb-trainer
  main.cc commands/evaluate.cc commands/import_set.cc commands/inject.cc commands/known_objects.cc
  commands/label.cc commands/quick_build.cc commands/set_command.cc commands/simulate.cc
  commands/subtract.cc commands/train.cc)
target_link_libraries(rb-trainer PRIVATE rb_sets rb_learn rb_report rb_simulate)
