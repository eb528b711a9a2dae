add_library(rb_client batch_stream.cc connection.cc least_sure.cc scorer.cc table.cc)
target_link_libraries(rb_client
  PUBLIC rb_cli rb_formats rb_wire
  PRIVATE nlohmann_json::nlohmann_json absl::log_initialize)

add_executable(rb-client main.cc cards.cc models.cc options.cc scan.cc scan_frame.cc
                         scan_targets.cc scan_views.cc score.cc)
target_link_libraries(rb-client PRIVATE rb_client rb_frames rb_page)
rb_embed(rb-client candidates.html)
