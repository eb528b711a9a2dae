// What the commands that write a training set share.
#pragma once

#include <string_view>

#include "common/cli/options.h"
#include "trainer/sets/frame_set.h"

namespace rbserve {

// --out, --overwrite and --stamp-size.
void AddSetOptions(CLI::App& app, SetOptions& options);

// Those, and all that concern frames.
void AddFrameSetOptions(CLI::App& app, FrameSetOptions& options);

void AddPointSourcesOption(CLI::App& app, FrameSetOptions& options);

// One line of a command's account of its rows.
void PrintCount(int64_t count, std::string_view what);
inline void PrintRemoved(int64_t count, std::string_view why) { PrintCount(-count, why); }

void PrintWritten(const SetOptions& options);

}  // namespace rbserve
