add_library(rb_cli cli11.cc console.cc interrupt.cc options.cc program.cc stop_signals.cc)
target_link_libraries(rb_cli PUBLIC rb_base CLI11::CLI11 PRIVATE absl::log absl::log_initialize absl::time indicators::indicators)
# Compiles CLI11 once, in cli11.cc, and not again in every command.
target_compile_definitions(rb_cli PUBLIC CLI11_COMPILE PRIVATE RBSERVE_VERSION="${PROJECT_VERSION}")
