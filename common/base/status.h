#pragma once

#include <exception>
#include <new>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define RB_JOIN_INNER(a, b) a##b
#define RB_JOIN(a, b) RB_JOIN_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are declarations.
#define RB_RETURN_IF_ERROR_VIA(status, ...)                               \
  do {                                                                    \
    if (absl::Status status = (__VA_ARGS__); !status.ok()) return status; \
  } while (false)
#define RB_ASSIGN_OR_RETURN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                       \
  if (!result.ok()) return result.status();          \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define RB_RETURN_IF_ERROR(...) \
  RB_RETURN_IF_ERROR_VIA(RB_JOIN(rb_status_, __COUNTER__), __VA_ARGS__)
#define RB_ASSIGN_OR_RETURN(target, ...) \
  RB_ASSIGN_OR_RETURN_VIA(RB_JOIN(rb_result_, __COUNTER__), target, __VA_ARGS__)

namespace rbserve {

template <typename... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

// Puts "subject: " before an error's message.
inline absl::Status About(std::string_view subject, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(subject, ": ", status.message())};
}

template <typename T>
absl::StatusOr<T> About(std::string_view subject, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return About(subject, result.status());
}

// Whether the cause is the input itself, and so will hold next time. Any other error, such as a
// lack of memory, may pass.
inline bool IsBadInput(const absl::Status& status) {
  return absl::IsInvalidArgument(status) || absl::IsDataLoss(status);
}

// What `work` returns, or the exception that it throws as an error.
template <typename Work>
auto Catching(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

}  // namespace rbserve
