// What the commands that publish a model share.
#pragma once

#include <string>

#include "common/cli/options.h"
#include "common/registry/publish.h"
#include "trainer/learn/train.h"

namespace rbserve {

struct Destination {
  // Fails now, and not after the training, for a name or a folder that will not do.
  absl::Status Prepare() const;

  std::string registry;
  std::string name;
  PublishOptions publish;
};

void AddRegistryAndName(CLI::App& app, Destination& destination);
// Those, and --promote.
void AddDestinationOptions(CLI::App& app, Destination& destination);
void AddPromoteOption(CLI::App& app, Destination& destination);
void AddFprOption(CLI::App& app, double& fpr);
// All of those.
void AddPublishOptions(CLI::App& app, Destination& destination, double& fpr);

inline constexpr const char* kForestGroup = "FOREST";
inline constexpr const char* kNetworkGroup = "NETWORKS";
inline constexpr const char* kBackboneGroup = "BACKBONES";

// Those of which a study takes one value, and not a list.
void AddRecipeOptions(CLI::App& app, RecipeOptions& options);

// An option whose values are `names`, which are in the order of an enum's.
CLI::Validator OneOf(absl::Span<const std::string_view> names);
CLI::Validator BatchSize();

void PrintFigures(const v1::Manifest& manifest);
// Where the rows were too few for the rate that was asked for. PrintFigures does this too.
void WarnOfRoughThreshold(const v1::Manifest& manifest);

// Prints the version's name, where any report of it lies, and how to promote it if it is not
// stable.
absl::Status PublishAndTell(const Destination& destination, Draft draft, std::ostream& out);

}  // namespace rbserve
