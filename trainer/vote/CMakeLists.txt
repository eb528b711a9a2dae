add_library(rb_vote common_rows.cc ensemble.cc study.cc study_run.cc study_table.cc voting.cc)
target_link_libraries(rb_vote PUBLIC rb_learn rb_ensemble)
