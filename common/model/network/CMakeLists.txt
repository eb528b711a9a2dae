include(libtorch.cmake)

add_library(rb_network network_model.cc safetensors.cc)
target_link_libraries(rb_network PUBLIC rb_model rb_torch PRIVATE nlohmann_json::nlohmann_json libtorch)
