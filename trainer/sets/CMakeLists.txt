add_library(rb_sets
  catalogue_cuts.cc cross_match.cc fingerprint.cc frame_set.cc import_set.cc inject.cc injector.cc known_objects.cc
  label_table.cc object_table.cc point_sources.cc quick_build.cc set_builder.cc set_reader.cc
  set_writer.cc star_cuts.cc)
target_link_libraries(rb_sets
  PUBLIC rb_frames
  PRIVATE absl::flat_hash_map absl::flat_hash_set re2::re2)
