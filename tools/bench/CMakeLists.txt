add_executable(rb-time-model time_model.cc)
target_link_libraries(rb-time-model PRIVATE rb_cli rb_formats rb_registry rb_model_kinds hwy::hwy)
add_custom_target(bench DEPENDS programs rb-time-model)
