#pragma once

#include <string>
#include <vector>

#include "trainer/report/evaluation.h"

namespace rbserve {

// The quick-build paper's figures and a gallery of mistakes, as one HTML page. `subject` names
// the rows.
absl::StatusOr<std::string> ReportPage(std::string_view subject, const Dataset& data,
                                       const std::vector<Evaluation>& evaluations);

}  // namespace rbserve
