add_library(rb_sky background.cc clean.cc deblend.cc detect.cc footprint.cc photometry.cc quality.cc
                   saturation.cc star_pattern.cc stellarity.cc)
target_link_libraries(rb_sky
  PUBLIC rb_image
  PRIVATE absl::flat_hash_map hwy::hwy hwy::hwy_contrib opencv_core opencv_imgproc)
