add_library(rb_base checksum.cc file_lock.cc files.cc folder_walk.cc parallel.cc printable.cc
                    resources.cc staging.cc statistics.cc)
target_link_libraries(rb_base
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::span absl::function_ref
         Threads::Threads
  PRIVATE absl::random_random hwy::hwy_contrib ICU::uc OpenSSL::Crypto)
