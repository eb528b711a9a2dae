// Scores a new star that it draws, and a blank stamp, which gets an error of its own.

#include <cmath>
#include <iostream>
#include <random>
#include <vector>

#include "rbserve_client.h"

namespace {

constexpr int kSide = 63;

rbserve::v1::Stamp Draw(double sky, double peak, std::mt19937& random) {
  std::normal_distribution<float> noise;
  std::vector<float> pixels;
  for (int y = -kSide / 2; y <= kSide / 2; ++y) {
    for (int x = -kSide / 2; x <= kSide / 2; ++x) {
      pixels.push_back(sky + noise(random) + peak * std::exp(-(x * x + y * y) / 4.0));
    }
  }
  return rbserve_client::ArrayStamp(pixels, kSide, kSide);
}

}  // namespace

int main(int argc, char** argv) {
  const rbserve_client::Client client(argc > 1 ? argv[1] : "127.0.0.1:50051",
                                      argc > 2 ? argv[2] : "", std::chrono::seconds(30));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same star each time.
  std::vector<rbserve_client::Candidate> candidates(2);
  candidates[0].set_id("star");
  *candidates[0].mutable_science() = Draw(15, 20, random);
  *candidates[0].mutable_reference() = Draw(15, 0, random);
  *candidates[0].mutable_difference() = Draw(0, 20, random);
  candidates[1] = candidates[0];
  candidates[1].set_id("blank");
  *candidates[1].mutable_difference() =
      rbserve_client::ArrayStamp(std::vector<float>(kSide * kSide), kSide, kSide);

  rbserve::v1::ScoreBatchResponse response;
  if (const grpc::Status status = client.Score(candidates, response); !status.ok()) {
    std::cerr << "the call failed with code " << status.error_code() << ": "
              << status.error_message() << '\n';
    return 2;
  }
  for (const rbserve::v1::Result& result : response.results()) {
    // An absent prediction would read as a score of 0.
    if (result.has_prediction()) {
      std::cout << result.id() << ": " << result.prediction().score()
                << (result.prediction().real() ? " real\n" : " bogus\n");
    } else {
      std::cout << result.id() << ": no score: " << result.error() << '\n';
    }
  }
}
