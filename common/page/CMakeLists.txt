# Makes FILE a string literal that a source of TARGET gets with #include "FILE.inc".
function(rb_embed target file)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${file}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

add_library(rb_page page.cc picture.cc)
target_link_libraries(rb_page
  PUBLIC rb_image nlohmann_json::nlohmann_json
  PRIVATE rb_cli pantor::inja PNG::PNG)
rb_embed(rb_page page.html)
rb_embed(rb_page stamps.html)
