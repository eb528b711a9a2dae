# What a request needs, which is none of cfitsio.
add_library(rb_cutout cutout.cc fits_header.cc image_hdu.cc inflate.cc)
target_link_libraries(rb_cutout PUBLIC rb_image PRIVATE re2::re2 ZLIB::ZLIB)

add_library(rb_formats
  alert.cc alert_files.cc avro_container.cc avro_decoder.cc avro_schema.cc calibration.cc
  catalogue.cc catalogue_fits.cc catalogue_text.cc csv.cc csv_table.cc exposure_time.cc
  fits_file.cc fits_images.cc fits_quantisation.cc fits_stamps.cc fits_unpack.cc frame.cc
  header_cards.cc mask.cc npy.cc pictures.cc plane_files.cc sky_columns.cc sky_position.cc
  stamp_file.cc stamp_layout.cc text_file.cc wcs.cc wcs_cards.cc wcs_lookup.cc)
target_link_libraries(rb_formats
  PUBLIC rb_cutout PkgConfig::cfitsio
  PRIVATE absl::time ICU::uc libjpeg-turbo::turbojpeg nlohmann_json::nlohmann_json
          PkgConfig::libarchive PkgConfig::libzstd PkgConfig::wcslib
          PNG::PNG re2::re2 Snappy::snappy ZLIB::ZLIB)
