#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

namespace CLI {
class App;
}

namespace rbserve {

// Nothing, text, a number, or a list of words.
using Cell = std::variant<std::monostate, std::string, int64_t, double, std::vector<std::string>>;

// Each is empty for NaN.

// Rounded to `decimals` places.
Cell Rounded(std::optional<double> value, int decimals);
// The shortest decimal that reads back as the same float.
Cell Exact(float value);

enum class Format { kCsv, kJson };

void AddFormatOption(CLI::App& app, Format& format);

// Prints rows as they come: CSV with a header, or JSON Lines.
class Table {
 public:
  Table(std::ostream& out, Format format, std::vector<std::string> columns);

  // One cell a column.
  void Print(const std::vector<Cell>& row);

 private:
  void WriteLine(std::string line);

  std::ostream& out_;
  Format format_;
  std::vector<std::string> columns_;
  size_t unflushed_ = 0;
};

}  // namespace rbserve
