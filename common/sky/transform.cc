#include "common/sky/transform.h"

#include <Eigen/Cholesky>
#include <numbers>
#include <utility>

namespace rbserve {

Transform Transform::Fit(const std::vector<StarPair>& pairs, int highest_order) {
  std::vector<Position> from(pairs.size());
  std::ranges::transform(pairs, from.begin(), &StarPair::from);
  Transform best;
  best.box_ = Box::Around(from);
  Eigen::MatrixXd all_terms(pairs.size(), CountTerms(highest_order));
  Eigen::MatrixXd to(pairs.size(), 2);
  for (size_t i = 0; i < pairs.size(); ++i) {
    const double root = std::sqrt(pairs[i].weight);
    const Terms terms = PolynomialTerms(best.box_, highest_order, from[i]);
    for (int term = 0; term < all_terms.cols(); ++term) all_terms(i, term) = root * terms[term];
    to.row(i) << root * pairs[i].to.x, root * pairs[i].to.y;
  }

  double least_error = HUGE_VAL;
  for (int order = 1; order <= highest_order; ++order) {
    if (order > 1 && std::ssize(pairs) < 3 * CountTerms(order)) break;
    const Eigen::MatrixXd terms = all_terms.leftCols(CountTerms(order));
    const Eigen::MatrixXd solver = (terms.transpose() * terms).ldlt().solve(terms.transpose());
    const Eigen::MatrixXd fitted = solver * to;
    const Eigen::ArrayXd leverage = terms.cwiseProduct(solver.transpose()).rowwise().sum();
    // A pair's residual over 1 - leverage is what a fit without that pair would leave.
    const double error = ((terms * fitted - to).rowwise().norm().array() / (1 - leverage)).sum();
    if (order > 1 && !(error < 0.95 * least_error)) continue;
    least_error = error;
    best.order_ = order;
    std::ranges::copy(fitted.col(0), best.x_.begin());
    std::ranges::copy(fitted.col(1), best.y_.begin());
  }
  return best;
}

Position Transform::operator()(Position at) const {
  const Terms terms = PolynomialTerms(box_, order_, at);
  Position mapped;
  for (int i = 0; i < CountTerms(order_); ++i) {
    mapped.x += x_[i] * terms[i];
    mapped.y += y_[i] * terms[i];
  }
  return mapped;
}

void Transform::MapRow(Position from, std::span<Position> to) const {
  constexpr size_t kStride = 8;
  Position start = (*this)(from);
  for (size_t first = 0; first < to.size(); first += kStride) {
    const Position end = (*this)({from.x + first + kStride, from.y});
    const Position step{(end.x - start.x) / kStride, (end.y - start.y) / kStride};
    for (int i = 0; std::cmp_less(i, std::min(kStride, to.size() - first)); ++i) {
      to[first + i] = {start.x + i * step.x, start.y + i * step.y};
    }
    start = end;
  }
}

double Transform::Determinant() const {
  return 4 * (x_[1] * y_[2] - x_[2] * y_[1]) / (box_.width() * box_.height());
}

double Transform::Scale() const { return std::sqrt(std::abs(Determinant())); }

bool Transform::IsMirrored() const { return Determinant() < 0; }

double Transform::RotationDegrees() const {
  return std::atan2(-x_[2], y_[2]) * 180 / std::numbers::pi;
}

}  // namespace rbserve
