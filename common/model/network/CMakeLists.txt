include(libtorch.cmake)

add_library(rb_safetensors safetensors.cc)
target_link_libraries(rb_safetensors PUBLIC rb_base PRIVATE nlohmann_json::nlohmann_json libtorch)

add_library(rb_fused fused_layer.cc fused_network.cc winograd.cc)
target_link_libraries(rb_fused PUBLIC rb_graph hwy::hwy)

add_library(rb_network network_model.cc)
target_link_libraries(rb_network PUBLIC rb_model rb_fused rb_safetensors rb_torch)
