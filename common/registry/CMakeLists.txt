add_library(rb_registry built_in.cc index.cc labels.cc manifest.cc probes.cc publish.cc version.cc)
target_link_libraries(rb_registry PUBLIC rb_model rb_manifest_proto PRIVATE re2::re2)
