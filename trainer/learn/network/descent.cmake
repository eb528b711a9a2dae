# Apart from the rest of the trainer, because tools/device_check builds it with LibTorch alone.
add_library(rb_descent ${CMAKE_CURRENT_LIST_DIR}/descent.cc)
target_link_libraries(rb_descent PUBLIC rb_torch PRIVATE libtorch)
