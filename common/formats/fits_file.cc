#include "common/formats/fits_file.h"

#include <array>
#include <cmath>
#include <mutex>

#include "common/base/files.h"
#include "common/base/status.h"
#include "common/image/image.h"

namespace rbserve {
namespace {

// cfitsio keeps open files in global tables.
std::mutex file_table_mutex;

int CloseHandle(fitsfile* handle) {
  const std::scoped_lock lock(file_table_mutex);
  int status = 0;
  return fits_close_file(handle, &status);
}

}  // namespace

absl::Status FitsStatus(int status) {
  if (status == 0) return absl::OkStatus();
  fits_clear_errmsg();
  switch (status) {
    case END_OF_FILE:
    case READ_ERROR:
    case NO_END:
      return absl::DataLossError("the file is cut off");
    case MEMORY_ALLOCATION:
      return absl::ResourceExhaustedError("out of memory");
    case WRITE_ERROR:
    case FILE_NOT_CLOSED:
      return absl::DataLossError("writing failed; the disk may be full");
    case DATA_DECOMPRESSION_ERR:
      return absl::DataLossError("the compressed data are cut off or damaged");
    default:
      std::array<char, FLEN_STATUS> text{};
      fits_get_errstatus(status, text.data());
      return Invalid("cfitsio reports: ", text.data());
  }
}

void FitsFile::Closer::operator()(fitsfile* handle) const { CloseHandle(handle); }

absl::StatusOr<FitsFile> FitsFile::Open(const std::filesystem::path& path, SizeCheck check) {
  // With "./" in front, a leading "~" or space is left alone.
  fs::path name = "." / path;
  std::unique_ptr<MemoryFile> unpacked;
  // cfitsio would itself unpack anything that starts so, with no limit.
  if (const std::string magic = FirstBytes(path, 2);
      magic.starts_with('\x1f') || magic == "BZ" || magic == "PK") {
    RB_ASSIGN_OR_RETURN(unpacked, UnpackFits(path, check));
    name = unpacked->path();
  }
  const std::scoped_lock lock(file_table_mutex);
  fitsfile* handle = nullptr;
  int status = 0;
  fits_open_diskfile(&handle, name.c_str(), READONLY, &status);
  if (status == NO_SIMPLE || status == UNKNOWN_REC) return Invalid("this is not a FITS file");
  if (status == END_OF_FILE || status == READ_ERROR) {
    return Invalid("this is not a FITS file, or it is cut off within its header");
  }
  RB_RETURN_IF_ERROR(FitsStatus(status));
  return FitsFile(handle, std::move(unpacked));
}

absl::StatusOr<FitsFile> FitsFile::Create(const std::filesystem::path& path) {
  const std::scoped_lock lock(file_table_mutex);
  fitsfile* handle = nullptr;
  int status = 0;
  RB_RETURN_IF_ERROR(FitsStatus(fits_create_diskfile(&handle, ("." / path).c_str(), &status)));
  return FitsFile(handle);
}

absl::Status FitsFile::Close() { return FitsStatus(CloseHandle(handle_.release())); }

absl::Status FitsFile::MoveTo(int hdu) {
  int status = 0;
  fits_movabs_hdu(handle(), hdu + 1, nullptr, &status);
  // UNKNOWN_REC is padding or junk after the last HDU, which the standard tolerates.
  if (status == END_OF_FILE || status == UNKNOWN_REC) {
    return absl::OutOfRangeError(absl::StrCat("there is no HDU ", hdu));
  }
  return FitsStatus(status);
}

std::optional<double> FitsFile::Number(const std::string& key) {
  int status = 0;
  double value = 0;
  std::array<char, FLEN_VALUE> text{};
  fits_read_keyword(handle(), key.c_str(), text.data(), nullptr, &status);
  // cfitsio would read the T of "SATURATE = T" as 1.
  if (text[0] == 'T' || text[0] == 'F') return std::nullopt;
  fits_read_key_dbl(handle(), key.c_str(), &value, nullptr, &status);
  if (status != 0 || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<std::string> FitsFile::Text(const std::string& key) {
  int status = 0;
  std::array<char, FLEN_VALUE> text{};
  if (fits_read_key_str(handle(), key.c_str(), text.data(), nullptr, &status)) return std::nullopt;
  return text.data();
}

HeaderCards FitsFile::Header() {
  int status = 0;
  int count = 0;
  char* cards = nullptr;
  if (fits_hdr2str(handle(), /*exclude_comm=*/1, nullptr, 0, &cards, &count, &status)) return {};
  HeaderCards header(cards);
  fits_free_memory(cards, &status);
  return header;
}

absl::StatusOr<std::vector<int64_t>> FitsFile::ImageShape() {
  int status = 0;
  int type = 0;
  int axes = 0;
  fits_get_hdu_type(handle(), &type, &status);
  if (type == IMAGE_HDU) fits_get_img_dim(handle(), &axes, &status);
  std::vector<LONGLONG> shape(axes);
  if (axes > 0) fits_get_img_sizell(handle(), axes, shape.data(), &status);
  RB_RETURN_IF_ERROR(FitsStatus(status));
  return std::vector<int64_t>(shape.begin(), shape.end());
}

absl::Status FitsFile::ReadPixels(int64_t first, absl::Span<float> pixels) {
  int status = 0;
  int any_missing = 0;
  fits_read_img_flt(handle(), 0, first + 1, pixels.size(), kMissing, pixels.data(), &any_missing,
                    &status);
  return FitsStatus(status);
}

}  // namespace rbserve
