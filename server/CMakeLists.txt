add_library(rb_request request.cc)
target_link_libraries(rb_request PUBLIC rb_wire rb_scorer_proto)

add_library(rb_server listen_address.cc model_table.cc scorer_service.cc worker_pool.cc)
target_link_libraries(rb_server PUBLIC rb_cli rb_registry rb_request absl::any_invocable)

add_executable(rb-server main.cc)
target_link_libraries(rb-server
  PRIVATE rb_server rb_model_kinds rb_health_proto gRPC::grpc++_reflection absl::log_initialize)
