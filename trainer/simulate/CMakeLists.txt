add_library(rb_simulate
  artefacts.cc changes.cc detector.cc differencer.cc exposure.cc field.cc fourier_subtraction.cc
  labelled_stamps.cc mixture.cc optics.cc simulated_set.cc squeeze.cc survey.cc telescope.cc)
target_link_libraries(rb_simulate PUBLIC rb_sets opencv_core PRIVATE opencv_imgproc)
