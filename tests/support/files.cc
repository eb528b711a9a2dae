#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace rbserve {
namespace {

std::string Padded(std::string bytes, char fill) {
  bytes.resize((bytes.size() + 2879) / 2880 * 2880, fill);
  return bytes;
}

std::string Hdu(Cards cards, int bitpix, const std::vector<int64_t>& shape, const std::string& data,
                const Cards& more) {
  cards.emplace_back("BITPIX", absl::StrCat(bitpix));
  cards.emplace_back("NAXIS", absl::StrCat(shape.size()));
  for (size_t i = 0; i < shape.size(); ++i) {
    cards.emplace_back(absl::StrCat("NAXIS", i + 1), absl::StrCat(shape[i]));
  }
  cards.insert(cards.end(), more.begin(), more.end());
  std::string header;
  for (const auto& [key, value] : cards) {
    const std::string field = value[0] == '\'' ? value : absl::StrFormat("%20s", value);
    const std::string name = key.size() > 8 ? "HIERARCH " + key + " " : key;
    absl::StrAppendFormat(&header, "%-80s", absl::StrFormat("%-8s= %s", name, field));
  }
  return Padded(header + "END", ' ') + Padded(data, '\0');
}

}  // namespace

FileTest::FileTest() {
  std::string name = fs::temp_directory_path() / "rbserve-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("no temporary folder");
  folder_ = name;
}

FileTest::~FileTest() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string FileTest::Write(const std::string& name, std::string_view bytes) const {
  fs::create_directories((folder_ / name).parent_path());
  std::ofstream(Path(name), std::ios::binary) << bytes;
  return Path(name);
}

std::string PrimaryHdu(int bitpix, const std::vector<int64_t>& shape, const std::string& data,
                       const Cards& cards) {
  return Hdu({{"SIMPLE", "T"}}, bitpix, shape, data, cards);
}

std::string FloatExtension(const std::string& name, const std::vector<int64_t>& shape,
                           const std::vector<float>& values, Cards cards) {
  cards.insert(cards.begin(), {{"PCOUNT", "0"}, {"GCOUNT", "1"}});
  if (!name.empty()) cards.emplace_back("EXTNAME", "'" + name + "'");
  return Hdu({{"XTENSION", "'IMAGE   '"}}, -32, shape, BigEndian(values), cards);
}

std::string Npy(const std::string& type, const std::string& shape, std::string_view data,
                bool fortran_order) {
  const std::string header = absl::StrFormat(
      "%-117s\n", absl::StrCat("{'descr': '", type, "', 'fortran_order': ",
                               fortran_order ? "True" : "False", ", 'shape': (", shape, "), }"));
  return absl::StrCat(std::string_view("\x93NUMPY\x01\x00\x76\x00", 10), header, data);
}

std::vector<float> Ramp(size_t count, float first) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

std::string Sample(const std::string& name) { return SOURCE_DIR "/../shared/data/" + name; }

}  // namespace rbserve
