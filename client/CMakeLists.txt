add_library(rb_client batch_stream.cc connection.cc least_sure.cc replicas.cc scorer.cc)
target_link_libraries(rb_client
  PUBLIC rb_formats rb_table rb_wire
  PRIVATE absl::log_initialize absl::random_random re2::re2)

add_executable(rb-client main.cc cards.cc load.cc load_run.cc models.cc options.cc scan.cc
                         scan_frame.cc scan_targets.cc scan_views.cc score.cc)
target_link_libraries(rb-client PRIVATE rb_client rb_frames rb_page)
rb_embed(rb-client candidates.html)
