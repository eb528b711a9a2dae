#include "trainer/vote/study_table.h"

#include <format>

#include "common/formats/csv.h"

namespace rbserve {
namespace {

std::string_view Heading(size_t perturbation) {
  return perturbation == 0 ? "clean" : kAugmentationNames[perturbation];
}

}  // namespace

std::string StudyTable(const Study& study) {
  const v1::Manifest& manifest = study.soft.manifest;
  std::string table = std::format(
      "AUC and F1 for real, on {} real and {} bogus rows ({}).\n"
      "Those with a weight are the best for their augmentation, and vote.\n\n",
      manifest.test().real_rows(), manifest.test().bogus_rows(), manifest.split().method());
  size_t width = 0;
  for (const Study::Result& result : study.results) width = std::max(width, result.name.size());
  table += std::format("{:{}}", "", width);
  for (size_t i = 0; i < kPaperAugmentations.size(); ++i)
    table += std::format("  {:12}", Heading(i));
  table += "  weight\n";
  for (const auto& [name, figures, weight] : study.results) {
    table += std::format("{:{}}", name, width);
    for (const auto& one : figures) table += std::format("  {:.4f} {:.3f}", one.auc(), one.f1());
    table += weight ? std::format("  {:.3f}\n", *weight) : "\n";
  }
  return table;
}

std::string StudyCsv(const Study& study) {
  std::string csv =
      "model,test,auc,real_f1,accuracy,missed_at_1_percent_false_positives,missed,false_positives,"
      "calibration_error,weight\n";
  for (const auto& [name, figures, weight] : study.results) {
    for (size_t i = 0; const v1::Manifest::Figures& one : figures) {
      const double wrong = one.missed_at_threshold() * one.real_rows() +
                           one.false_positives_at_threshold() * one.bogus_rows();
      csv += std::format(
          "{},{},{:.5f},{:.5f},{:.5f},{:.5f},{:.5f},{:.5f},{:.5f},{}\n", CsvField(name),
          Heading(i++), one.auc(), one.f1(), 1 - wrong / (one.real_rows() + one.bogus_rows()),
          one.missed_at_1_percent(), one.missed_at_threshold(), one.false_positives_at_threshold(),
          one.calibration_error(), weight ? std::format("{:.5f}", *weight) : "");
    }
  }
  return csv;
}

}  // namespace rbserve
