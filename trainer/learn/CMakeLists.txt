add_library(rb_learn dataset.cc forest_learner.cc grow_tree.cc metrics.cc regions.cc
                     score_rows.cc split.cc train.cc training_record.cc)
target_link_libraries(rb_learn
  PUBLIC rb_sets rb_registry rb_forest rb_model_kinds
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::time)
