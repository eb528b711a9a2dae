add_library(rb_table table.cc)
target_link_libraries(rb_table PUBLIC rb_cli PRIVATE rb_formats nlohmann_json::nlohmann_json)
