add_library(rb_report chart.cc evaluation.cc figures.cc importance.cc plots.cc report_page.cc
                      summary.cc)
target_link_libraries(rb_report PUBLIC rb_learn rb_page)
rb_embed(rb_report chart.html)
rb_embed(rb_report report.html)
