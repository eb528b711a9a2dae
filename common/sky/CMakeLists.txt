add_library(rb_sky
  align.cc asterisms.cc background.cc bright_stars.cc centroid.cc clean.cc convolve.cc deblend.cc
  decorrelate.cc detect.cc footprint.cc forced.cc islands.cc kernel_basis.cc kernel_fit.cc kernel_stamp.cc
  kernel_stars.cc masked_image.cc noise.cc photometry.cc point_index.cc psf.cc quality.cc
  resample.cc saturation.cc star_pattern.cc stellarity.cc subtract.cc surface.cc transform.cc)
target_link_libraries(rb_sky
  PUBLIC rb_image
  PRIVATE absl::flat_hash_map absl::flat_hash_set Eigen3::Eigen hwy::hwy hwy::hwy_contrib
          nanoflann::nanoflann opencv_core opencv_imgproc)
target_compile_options(rb_sky PRIVATE -fno-math-errno -fno-trapping-math -fopenmp-simd)
