# The targets that need LibTorch and nothing else. tools/device_check builds them on their own.
#
# Torch's own CMake package would ask for a CUDA compiler, though we compile no CUDA.
find_path(TORCH_INCLUDE_DIR ATen/ATen.h REQUIRED)
foreach(library torch torch_cpu c10)
  find_library(${library}_LIBRARY ${library} REQUIRED)
endforeach()
add_library(libtorch INTERFACE)
target_include_directories(libtorch SYSTEM INTERFACE ${TORCH_INCLUDE_DIR}
                                                     ${TORCH_INCLUDE_DIR}/torch/csrc/api/include)
# We call nothing in libtorch itself, but loading it is what brings in the CUDA kernels.
target_link_libraries(libtorch INTERFACE
  -Wl,--push-state,--no-as-needed,${torch_LIBRARY},--pop-state ${torch_cpu_LIBRARY} ${c10_LIBRARY})

set(here ${CMAKE_CURRENT_LIST_DIR})
add_library(rb_graph ${here}/architecture.cc ${here}/backbones.cc ${here}/graph.cc
                     ${here}/inception.cc)
add_library(rb_torch ${here}/device.cc ${here}/forward.cc ${here}/network.cc)
target_link_libraries(rb_torch PUBLIC rb_graph PRIVATE libtorch)
