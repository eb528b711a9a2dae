#pragma once

// For a function whose plain loops the compiler vectorises: builds it for AVX-512 and AVX2 as well,
// and chooses when the program loads. That choice would run before a sanitizer is ready.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
#define RB_VECTORISED \
  [[gnu::flatten, gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define RB_VECTORISED
#endif
