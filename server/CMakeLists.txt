add_library(rb_request request.cc)
target_link_libraries(rb_request PUBLIC rb_wire rb_scorer_proto)

# The concurrent parts. They start no thread of gRPC's or LibTorch's, which ThreadSanitizer cannot see into.
add_library(rb_serving admission.cc model_table.cc reloader.cc routes.cc scheduler.cc
                       served_model.cc version_store.cc)
target_link_libraries(rb_serving
  PUBLIC rb_cli rb_registry rb_scorer_proto absl::any_invocable prometheus-cpp::core)

add_library(rb_scoring_call scoring_call.cc)
target_link_libraries(rb_scoring_call PUBLIC rb_request rb_serving)

add_executable(rb-server listen_address.cc main.cc metrics.cc metrics_port.cc ports.cc
                         scorer_service.cc serve.cc unread_answers.cc)
target_link_libraries(rb-server
  PRIVATE rb_scoring_call rb_model_kinds rb_health_proto rb_manifest_proto rb_scorer_proto
          absl::time gRPC::grpc++_reflection PkgConfig::libevent)
