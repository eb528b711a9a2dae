add_library(rb_wire tls.cc wire.cc)
target_link_libraries(rb_wire PUBLIC rb_image rb_scorer_proto PRIVATE rb_cutout OpenSSL::Crypto)
