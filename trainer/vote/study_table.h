#pragma once

#include <string>

#include "trainer/vote/study.h"

namespace rbserve {

// A line a model, and a column a perturbation.
std::string StudyTable(const Study& study);

// A line for each model and perturbation.
std::string StudyCsv(const Study& study);

}  // namespace rbserve
