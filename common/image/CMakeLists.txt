add_library(rb_image asinh.cc bayer.cc candidate.cc image.cc input.cc missing.cc scaling.cc
                     sky_statistics.cc)
target_link_libraries(rb_image PUBLIC rb_base PRIVATE hwy::hwy)
# We read neither errno nor the floating-point flags, and keeping them stops loops from vectorising.
target_compile_options(rb_image PRIVATE -fno-math-errno -fno-trapping-math)
