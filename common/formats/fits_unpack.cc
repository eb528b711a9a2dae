#include "common/formats/fits_unpack.h"

#include <archive.h>
#include <zlib.h>

#include <algorithm>
#include <functional>

#include "common/base/status.h"
#include "common/formats/fits_header.h"

namespace rbserve {
namespace {

constexpr int64_t kMostBytes = int64_t{1} << 33;
constexpr size_t kMostHeaderBytes = 1000 * kFitsBlock;
constexpr int64_t kPiece = 1 << 20;

// Fills a buffer, unless the data end first. Returns the count, which is negative for damage.
using Reader = std::function<int(char*, int)>;

Reader OpenPacked(const fs::path& path) {
  // libarchive does not verify gzip's checksum, so that format is zlib's.
  if (const std::string magic = FirstBytes(path, 2);
      magic == "BZ" || magic == "\x1f\x9d" || magic == "PK") {
    const std::shared_ptr<archive> file(archive_read_new(), archive_read_free);
    archive_read_support_filter_bzip2(file.get());
    archive_read_support_filter_compress(file.get());
    archive_read_support_format_zip(file.get());
    archive_read_support_format_raw(file.get());
    archive_entry* entry = nullptr;
    const bool opened =
        archive_read_open_filename(file.get(), path.c_str(), 1 << 16) == ARCHIVE_OK &&
        archive_read_next_header(file.get(), &entry) == ARCHIVE_OK;
    return [file, opened](char* bytes, int count) -> int {
      return opened ? archive_read_data(file.get(), bytes, count) : -1;
    };
  }
  const std::shared_ptr<gzFile_s> file(gzopen(path.c_str(), "rb"), gzclose);
  return [file](char* bytes, int count) {
    const int read = gzread(file.get(), bytes, count);
    int error = Z_OK;
    gzerror(file.get(), &error);
    return error == Z_OK ? read : -1;
  };
}

class Unpacker {
 public:
  Unpacker(const fs::path& path, MemoryFile& out) : read_(OpenPacked(path)), out_(out) {}

  absl::Status CopyAll(SizeCheck check) {
    RB_ASSIGN_OR_RETURN(std::string block, Take(kFitsBlock));
    RB_RETURN_IF_ERROR(CheckNoTar(block));
    if (!block.starts_with("SIMPLE")) {
      return Invalid("this is not a FITS file, and only those are read compressed");
    }
    do {
      RB_RETURN_IF_ERROR(CopyHdu(std::move(block), check));
      RB_ASSIGN_OR_RETURN(block, Take(kFitsBlock));
    } while (block.starts_with("XTENSION"));
    // The standard tolerates other bytes after the last HDU, and the checksum comes after those.
    RB_ASSIGN_OR_RETURN(const std::string rest, Take(kPiece));
    if (rest.size() < kPiece) return absl::OkStatus();
    return Invalid("it inflates to more than the ", total_, " bytes that its headers call for");
  }

 private:
  absl::StatusOr<std::string> Take(int64_t count) {
    std::string bytes(count, '\0');
    const int read = read_(bytes.data(), count);
    if (read < 0) return absl::DataLossError("the compressed data are cut off or damaged");
    bytes.resize(read);
    return bytes;
  }

  absl::Status CopyHdu(std::string cards, SizeCheck check) {
    for (std::string block = cards; !block.empty() && !FitsHeader::HasEnd(block); cards += block) {
      if (cards.size() > kMostHeaderBytes) {
        return Invalid("a header is longer than the limit of ", kMostHeaderBytes, " bytes");
      }
      RB_ASSIGN_OR_RETURN(block, Take(kFitsBlock));
    }
    RB_ASSIGN_OR_RETURN(const FitsHeader header, FitsHeader::Parse(cards));
    if (header.IsImage() && !std::exchange(checked_, true)) {
      RB_RETURN_IF_ERROR(check(header.shape()[0], header.shape()[1]));
    }
    int64_t left = WholeBlocks(header.data_bytes());
    total_ += cards.size() + left;
    if (total_ > kMostBytes) {
      return Invalid("it inflates to ", total_,
                     " bytes or more, but the limit is 8 GiB; unpack it");
    }
    RB_RETURN_IF_ERROR(out_.Append(cards));
    for (; left > 0; left -= kPiece) {
      RB_ASSIGN_OR_RETURN(const std::string piece, Take(std::min(left, kPiece)));
      if (std::ssize(piece) < std::min(left, kPiece)) {
        return absl::DataLossError("the file is cut off");
      }
      RB_RETURN_IF_ERROR(out_.Append(piece));
    }
    return absl::OkStatus();
  }

  Reader read_;
  MemoryFile& out_;
  int64_t total_ = 0;
  bool checked_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<MemoryFile>> UnpackFits(const fs::path& path, SizeCheck check) {
  auto unpacked = std::make_unique<MemoryFile>();
  RB_RETURN_IF_ERROR(Unpacker(path, *unpacked).CopyAll(check));
  return unpacked;
}

absl::Status CheckNoTar(std::string_view start) {
  constexpr size_t kMagicAt = 257;
  if (!start.substr(std::min(kMagicAt, start.size())).starts_with("ustar")) return absl::OkStatus();
  return Invalid("this is a tar archive; unpack it, and give the folder");
}

}  // namespace rbserve
