include(network/descent.cmake)

add_library(rb_learn
  augmentation.cc cut_search.cc dataset.cc draft.cc forest_learner.cc grow_tree.cc held_out.cc
  learner.cc metrics.cc plan.cc recipes.cc regions.cc score_rows.cc split.cc stored_model.cc
  threshold_check.cc train.cc training_record.cc
  network/calibration.cc network/examples.cc network/feed.cc network/hub.cc
  network/network_learner.cc network/network_recipes.cc network/phase.cc network/pretrained.cc
  network/standard_augmentation.cc network/synthetic_features.cc)
target_link_libraries(rb_learn
  PUBLIC rb_sets rb_registry rb_forest rb_network rb_descent rb_model_kinds
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::time CURL::libcurl Eigen3::Eigen hwy::hwy)
