#include "trainer/sets/known_objects.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/frames/assumptions.h"
#include "common/frames/frame_loop.h"
#include "trainer/sets/cross_match.h"

namespace rbserve {
namespace {

// What is known of one detection.
struct Finding {
  const KnownObject* object = nullptr;
  bool near_object = false;
  bool near_variable = false;
  int exposures = 0;  // Those that show it.
};

const std::vector<KnownObject>& InFrame(const ObjectTable& table, size_t frame) {
  static const std::vector<KnownObject> kNone;
  const auto found = table.by_frame.find(frame);
  return found == table.by_frame.end() ? kNone : found->second;
}

absl::Status MatchObjects(const CrossMatch& match, const std::vector<KnownObject>& objects,
                          const KnownObjectsOptions& options, std::vector<Finding>& findings) {
  for (const KnownObject& object : objects) {
    RB_ASSIGN_OR_RETURN(std::vector<size_t> near, match.Near(object, options.match_radius));
    if (!near.empty()) findings[near[0]].object = &object;
    // A near miss may be the object with a poor orbit, so it is no example of bogus.
    RB_ASSIGN_OR_RETURN(
        near, match.Near(object, std::max(options.variable_radius, options.match_radius)));
    for (const size_t i : near) findings[i].near_object = true;
  }
  return absl::OkStatus();
}

absl::Status MatchVariables(const CrossMatch& match, const std::vector<KnownObject>& variables,
                            const Transform& to_frame, double radius,
                            std::vector<Finding>& findings) {
  for (const KnownObject& variable : variables) {
    RB_ASSIGN_OR_RETURN(const std::vector<size_t> near, match.Near(variable, radius, to_frame));
    for (const size_t i : near) findings[i].near_variable = true;
  }
  return absl::OkStatus();
}

// Each exposure is subtracted too, because a cosmic ray may lie on a star that is in them all.
absl::Status CountExposures(const FrameFiles& files, const SubtractedFrame& stack, double radius,
                            Subtractor& subtractor, std::vector<Finding>& findings) {
  if (files.exposures.size() == 1) return Invalid("a stack needs two or more exposures");
  for (const std::string& name : files.exposures) {
    RB_ASSIGN_OR_RETURN(const SubtractedFrame exposure,
                        subtractor.Subtract({.science = name,
                                             .reference = files.reference,
                                             .reference_mask = files.reference_mask}));
    const PointIndex detections(Positions(exposure.difference.found.sources));
    for (size_t i = 0; i < findings.size(); ++i) {
      const Position at = exposure.alignment->to_science(
          stack.alignment->to_reference(stack.difference.found.sources[i].position));
      findings[i].exposures += detections.NearestWithin(at, radius).has_value();
    }
  }
  return absl::OkStatus();
}

// The real rows, and then the bogus ones.
std::vector<size_t> ChooseRows(const std::vector<Finding>& findings, Random& random,
                               KnownObjectsReport& report) {
  std::vector<size_t> chosen;
  std::vector<size_t> pool;
  for (size_t i = 0; i < findings.size(); ++i) {
    const Finding& finding = findings[i];
    ++(finding.object ? report.matched : report.others);
    // One that no exposure shows is only too faint for them.
    if (finding.exposures == 1) {
      ++(finding.object ? report.matched_in_one_exposure : report.others_in_one_exposure);
    } else if (finding.object) {
      chosen.push_back(i);
    } else if (finding.near_object || finding.near_variable) {
      ++(finding.near_variable ? report.near_variable : report.near_object);
    } else {
      pool.push_back(i);
    }
  }
  std::ranges::sample(pool, std::back_inserter(chosen), chosen.size(), random);
  return chosen;
}

absl::StatusOr<ObjectTable> ReadObjects(const std::string& path,
                                        const std::vector<FrameFiles>& frames) {
  RB_ASSIGN_OR_RETURN(ObjectTable objects, ReadObjectTable(path, frames));
  if (!objects.fixed.empty()) {
    if (frames.size() > 1) return Invalid(path, ": it needs a frame column, for several frames");
    objects.by_frame[0] = std::exchange(objects.fixed, {});
  }
  if (objects.in_other_frames > 0) {
    Say(absl::StrCat(path, ": ", objects.in_other_frames,
                     " rows are of frames that were not given, ", "such as ",
                     objects.first_other_frame));
  }
  if (objects.by_frame.empty()) return Invalid(path, ": no row is of a frame that was given");
  return objects;
}

absl::StatusOr<ObjectTable> ReadVariables(const std::string& path,
                                          const std::vector<FrameFiles>& frames) {
  if (path.empty()) return ObjectTable();
  RB_ASSIGN_OR_RETURN(ObjectTable variables, ReadObjectTable(path, frames));
  if (std::ranges::any_of(variables.fixed, [](auto& variable) { return !variable.sky; }) &&
      std::ranges::count(frames, frames[0].reference, &FrameFiles::reference) <
          std::ssize(frames)) {
    return Invalid(path, ": with several references, x and y need a frame column");
  }
  if (variables.in_other_frames > 0 && variables.by_frame.empty()) {
    return Invalid(path, ": no row is of a frame that was given");
  }
  return variables;
}

}  // namespace

absl::StatusOr<KnownObjectsReport> BuildKnownObjectsSet(const KnownObjectsOptions& options) {
  RB_ASSIGN_OR_RETURN(const std::vector<FrameFiles> frames,
                      ListFrames(options.list, Needs::kReference));
  RB_ASSIGN_OR_RETURN(const ObjectTable objects, ReadObjects(options.objects, frames));
  RB_ASSIGN_OR_RETURN(const ObjectTable variables, ReadVariables(options.variables, frames));
  std::vector<std::string> inputs = InputNames(options.list, frames);
  inputs.insert(inputs.end(), {options.objects, options.variables});
  RB_ASSIGN_OR_RETURN(const auto builder, SetBuilder::Create(options.set, inputs));
  Subtractor subtractor(options.frames, options.threads, frames);
  RB_RETURN_IF_ERROR(subtractor.CheckSharedFiles(frames));

  KnownObjectsReport report;
  std::mutex mutex;
  Assumptions assumptions;
  std::vector<float> assumed_scales;
  const auto add_rows = [&](size_t i, const SubtractedFrame& frame) -> absl::Status {
    const std::vector<Source>& sources = frame.difference.found.sources;
    const CrossMatch match(frame, options.pixel_scale);
    std::vector<Finding> findings(sources.size());
    RB_RETURN_IF_ERROR(MatchObjects(match, InFrame(objects, i), options, findings));
    RB_RETURN_IF_ERROR(
        MatchVariables(match, InFrame(variables, i), {}, options.variable_radius, findings));
    RB_RETURN_IF_ERROR(MatchVariables(match, variables.fixed, frame.alignment->to_science,
                                      options.variable_radius, findings));
    // A minor planet moves a little between exposures.
    const double drift =
        std::max<double>(frame.science.found.fwhm, options.match_radius / match.pixel_scale());
    RB_RETURN_IF_ERROR(CountExposures(frames[i], frame, drift, subtractor, findings));

    assumptions.Note(frame.science);
    FrameRows rows(*builder, i, frames[i], frame.science.found, options.seed);
    const std::scoped_lock lock(mutex);
    report.listed += InFrame(objects, i).size();
    if (match.scale_is_assumed()) assumed_scales.push_back(match.pixel_scale());
    for (const size_t chosen : ChooseRows(findings, rows.random(), report)) {
      const KnownObject* object = findings[chosen].object;
      SetRow row =
          MeasuredRow(object != nullptr, sources[chosen], frame.difference.frame.calibration,
                      object ? "known object" : "difference");
      if (object && !std::isnan(object->magnitude)) row.magnitude = object->magnitude;
      rows.Add(row, object ? frame.science.found.fwhm : kMissing,
               [&] { return frame.Stamps(row.position, options.set.stamp_size); });
    }
    return absl::OkStatus();
  };
  std::vector<size_t> wanted;
  wanted.reserve(objects.by_frame.size());
  for (const auto& [frame, unused] : objects.by_frame) wanted.push_back(frame);
  RB_ASSIGN_OR_RETURN(report.frames_left_out,
                      ForEachFrame("matching", wanted.size(), subtractor.frames_at_once(),
                                   [&](size_t i) -> absl::Status {
                                     const FrameFiles& files = frames[wanted[i]];
                                     RB_ASSIGN_OR_RETURN(const SubtractedFrame frame,
                                                         subtractor.Subtract(files));
                                     return About(files.science, add_rows(wanted[i], frame));
                                   }));
  assumptions.Report("S/N counts the sky's noise alone", "");
  if (!assumed_scales.empty()) {
    Say(absl::StrFormat(
        "no --pixel-scale or WCS for %d frames: assumed seeing of 2\", so about %.2f\" a pixel",
        assumed_scales.size(), Median(assumed_scales)));
  }
  if (builder->offered().real == 0) {
    return Invalid("none of the ", report.listed, " known objects gives a row (", report.matched,
                   " have a detection within ", options.match_radius,
                   "\"); x and y count from 1, and a decimal RA is in degrees");
  }
  RB_ASSIGN_OR_RETURN(report.written, builder->Commit(SetBuilder::Classes::kAsTheyCame));
  return report;
}

}  // namespace rbserve
