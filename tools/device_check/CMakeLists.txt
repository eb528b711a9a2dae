# Part of the main build, and also a project of its own that needs only LibTorch:
#   cmake -S tools/device_check -B build-check -DCMAKE_PREFIX_PATH=LIBTORCH_FOLDER
cmake_minimum_required(VERSION 3.25)
if(NOT TARGET rb_torch)
  project(rbserve_device_check LANGUAGES CXX)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_BUILD_TYPE Release)
  set(root ${CMAKE_CURRENT_SOURCE_DIR}/../..)
  include_directories(${root})
  find_package(Threads REQUIRED)
  link_libraries(Threads::Threads)
  include(${root}/common/model/network/libtorch.cmake)
  include(${root}/trainer/learn/network/descent.cmake)
endif()

add_executable(rb-device-check device_check.cc)
target_link_libraries(rb-device-check PRIVATE rb_descent)
