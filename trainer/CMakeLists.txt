add_subdirectory(sets)
add_subdirectory(learn)
add_subdirectory(simulate)

add_executable(rb-trainer main.cc commands/label.cc commands/quick_build.cc commands/simulate.cc
                          commands/train.cc)
target_link_libraries(rb-trainer PRIVATE rb_sets rb_learn rb_simulate)
