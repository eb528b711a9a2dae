add_library(rb_formats
  calibration.cc csv.cc csv_table.cc fits_file.cc fits_images.cc fits_quantisation.cc fits_stamps.cc
  frame.cc npy.cc sky_position.cc stamp_file.cc stamp_layout.cc wcs.cc)
target_link_libraries(rb_formats
  PUBLIC rb_image PkgConfig::cfitsio
  PRIVATE absl::time ICU::uc PkgConfig::wcslib re2::re2 ZLIB::ZLIB)
