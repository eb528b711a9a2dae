// Files written byte by byte from the formats' specifications, not by the libraries under test.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "common/base/bytes.h"
#include "common/base/files.h"
#include "tests/support/status.h"

namespace rbserve {

// A test with a temporary folder of its own.
class FileTest : public testing::Test {
 protected:
  FileTest();
  ~FileTest() override;

  std::string Path(const std::string& name) const { return folder_ / name; }
  // Returns the path.
  std::string Write(const std::string& name, std::string_view bytes) const;

 private:
  fs::path folder_;
};

template <typename T>
std::string BigEndian(const std::vector<T>& values) {
  std::string bytes(AsBytes(values));
  for (auto at = bytes.begin(); at != bytes.end(); at += sizeof(T)) {
    std::reverse(at, at + sizeof(T));
  }
  return bytes;
}

using Cards = std::vector<std::pair<std::string, std::string>>;

// `shape` has NAXIS1 first.
std::string PrimaryHdu(int bitpix, const std::vector<int64_t>& shape, const std::string& data,
                       const Cards& cards = {});
std::string FloatExtension(const std::string& name, const std::vector<int64_t>& shape,
                           const std::vector<float>& values, Cards cards = {});
inline std::string EmptyPrimaryHdu(const Cards& cards = {}) { return PrimaryHdu(8, {}, "", cards); }

// `shape` is a Python tuple's inside, such as "2, 3".
std::string Npy(const std::string& type, const std::string& shape, std::string_view data,
                bool fortran_order = false);

// 1, 2, 3 and so on.
std::vector<float> Ramp(size_t count, float first = 1);

// Where the real sample data lie. Their tests begin with SKIP_WITHOUT_SAMPLES().
std::string Sample(const std::string& name);

#define SKIP_WITHOUT_SAMPLES() \
  if (!fs::is_directory(Sample(""))) GTEST_SKIP() << "there are no sample data in " << Sample("")

}  // namespace rbserve
