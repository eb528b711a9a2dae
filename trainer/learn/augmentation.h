// The cnn-ensemble paper's changes to a stamp. They augment training rows and perturb test rows.
#pragma once

#include <array>
#include <string_view>

#include "absl/types/span.h"
#include "common/base/random.h"
#include "common/image/image.h"

namespace rbserve {

// kStandard is ours: see network/standard_augmentation.h.
enum class Augmentation { kNone, kNoise, kRotation, kHflip, kVflip, kStandard };

inline constexpr std::array<std::string_view, 6> kAugmentationNames = {
    "none", "noise", "rotation", "hflip", "vflip", "standard"};

inline constexpr std::array kPaperAugmentations = {Augmentation::kNone, Augmentation::kNoise,
                                                   Augmentation::kRotation, Augmentation::kHflip,
                                                   Augmentation::kVflip};

inline std::string_view AugmentationName(Augmentation augmentation) {
  return kAugmentationNames[static_cast<int>(augmentation)];
}

// With these, an epoch has each stamp twice: as it is, and changed.
inline bool IsPaired(Augmentation augmentation) {
  return augmentation != Augmentation::kNone && augmentation != Augmentation::kStandard;
}

// Changes one candidate's square, centred planes alike. Empty planes stay empty.
void Perturb(Augmentation augmentation, absl::Span<Image> planes, Random& random);

void AddNoise(Image& plane, double sigma, Random& random);

}  // namespace rbserve
