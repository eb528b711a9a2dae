// Included first in every file of a sanitized build. Under one, Abseil and Protobuf would lay out
// their containers unlike the prebuilt libraries that we link, so they must not learn of it.
#pragma once

#include "absl/base/config.h"

#undef ABSL_HAVE_ADDRESS_SANITIZER
#undef ABSL_HAVE_LEAK_SANITIZER
#undef ABSL_HAVE_THREAD_SANITIZER
