#include "src/results/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <slipstick/errors.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>

namespace slipstick {
namespace {

namespace fs = std::filesystem;

constexpr const char* write_remedy =
    "Free some space or check the permissions, or choose another folder with -o.";

/// True for a dangling link too.
bool is_present(const fs::path& path) {
  std::error_code error;
  return exists(fs::symlink_status(path, error));
}

fs::path draft_of(const fs::path& path) {
  return path.parent_path() / std::string(".").append(path.filename().string()).append(".part");
}

void make_folder(const fs::path& path) {
  std::error_code error;
  create_directories(path, error);
  if (error) throw WriteError(path.string(), "cannot create the folder: " + error.message(), write_remedy);
}

/// Its size and a checksum. Empty if it cannot be read.
std::string stamp_of(const fs::path& folder, const std::string& name) {
  std::error_code error;
  const std::uintmax_t size = file_size(folder / name, error);
  std::ifstream file(folder / name, std::ios::binary);
  if (error || !file) return "";
  std::array<Bytef, 1 << 16> block;
  uLong checksum = 0;
  do {
    file.read(reinterpret_cast<char*>(block.data()), block.size());
    checksum = crc32(checksum, block.data(), static_cast<uInt>(file.gcount()));
  } while (file);
  return fmt::format("{} {:08x}", size, checksum);
}

/// A later line of the list overrides an earlier one of the same name.
std::string list_line(const std::string& name, const std::string& stamp) {
  return stamp.empty() ? name + '\n' : fmt::format("{}\t{}\n", name, stamp);
}

/// Returns errno, or 0.
int write_at(int descriptor, std::size_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return errno;
    bytes.remove_prefix(written);
    offset += written;
  }
  return 0;
}

}  // namespace

OutputFile::OutputFile(fs::path path, std::size_t keep)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)),
      size_(keep) {
  if (descriptor_ < 0) fail(errno);
  if (keep == whole) {
    size_ = lseek(descriptor_, 0, SEEK_END);
  } else if (ftruncate(descriptor_, static_cast<off_t>(keep)) != 0) {
    const int error = errno;
    close(descriptor_);
    fail(error);
  }
}

OutputFile::~OutputFile() { close(descriptor_); }

void OutputFile::append(std::string_view bytes) {
  if (const int error = write_at(descriptor_, size_, bytes); error != 0)
    fail(ftruncate(descriptor_, static_cast<off_t>(size_)) == 0 ? error : errno);
  size_ += bytes.size();
}

void OutputFile::overwrite(std::size_t offset, std::string_view bytes) {
  if (const int error = write_at(descriptor_, offset, bytes); error != 0) fail(error);
}

void OutputFile::rewrite(std::string_view bytes) {
  size_ = 0;
  append(bytes);
  if (ftruncate(descriptor_, static_cast<off_t>(size_)) != 0) fail(errno);
}

void OutputFile::sync() {
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail(errno);
}

// Some cluster file systems have no locks. That is no reason to refuse a run.
bool OutputFile::lock() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

void OutputFile::fail(int error) const {
  throw WriteError(path_.string(), "cannot write: " + std::generic_category().message(error), write_remedy);
}

ResultFolder::ResultFolder(fs::path path, const std::string& command, const NameTest& may_write, Warn warn,
                           const NameTest& will_write)
    : path_(std::move(path)), list_path_(path_ / (".slipstick-" + command)), warn_(std::move(warn)) {
  if (std::error_code error; is_present(path_) && !is_directory(path_, error)) {
    throw InputError(path_.string(), "this is a file, and results need a folder", "Choose a folder with -o.");
  }
  std::ifstream lines(list_path_);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t tab = line.rfind('\t');
    const std::string name = line.substr(0, tab);
    if (may_write(name)) own_[name] = tab == std::string::npos || lines.eof() ? "" : line.substr(tab + 1);
  }
  refuse_foreign_files(will_write ? will_write : may_write);

  make_folder(path_);
  list_ = std::make_unique<OutputFile>(list_path_, OutputFile::whole);
  if (!list_->lock()) {
    throw InputError(path_.string(), "another run is writing to this folder",
                     "Wait for it, or choose another folder with -o.");
  }
}

ResultFolder::~ResultFolder() {
  try {
    std::string listing;
    for (const std::string& name : claimed_) listing += list_line(name, stamp_of(path_, name));
    list_->append(listing);
  } catch (const std::exception&) {
    // The results are whole without their stamps.
    return;
  }
}

void ResultFolder::keep_if_edited(const std::string& name) const {
  const std::string& stamp = own_.at(name);
  if (stamp.empty()) return;
  if (const std::string now = stamp_of(path_, name); now.empty() || now == stamp) return;
  fs::path copy = path_ / "edited" / name;
  for (int number = 2; is_present(copy); ++number) copy = path_ / fmt::format("edited-{}", number) / name;
  make_folder(copy.parent_path());
  if (std::error_code error; !copy_file(path(name), copy, error)) {
    const std::string cause = error.message();
    fs::remove(copy, error);
    throw WriteError(copy.string(), "cannot keep this copy of an edited result: " + cause, write_remedy);
  }
  if (warn_)
    warn_(fmt::format("{} has been edited since Slipstick wrote it, so it is kept as {}", path(name).string(),
                      copy.string()));
}

void ResultFolder::refuse_foreign_files(const NameTest& may_write) const {
  std::error_code error;
  const auto options =
      fs::directory_options::skip_permission_denied | fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator entry(path_, options, error), end; entry != end;
       entry.increment(error)) {
    if (entry.depth() > 0) entry.disable_recursion_pending();
    const std::string name = entry->path().lexically_relative(path_).generic_string();
    if (!may_write(name) || own_.contains(name)) continue;
    throw InputError(entry->path().string(),
                     "the results would replace this file, which Slipstick did not write",
                     "Move it, or choose another folder with -o.");
  }
}

bool ResultFolder::holds(const std::string& name) const {
  return own_.contains(name) && is_present(path(name));
}

void ResultFolder::clear(const NameTest& keep) {
  std::map<std::string, std::string> kept;
  std::string listing;
  for (const auto& [name, stamp] : own_) {
    std::error_code error;
    fs::remove(draft_of(path(name)), error);
    if (keep && keep(name)) {
      kept.emplace(name, stamp);
      listing += list_line(name, stamp);
      continue;
    }
    keep_if_edited(name);
    claimed_.erase(name);
    if (fs::remove(path(name), error); error) {
      throw WriteError(path(name).string(), "cannot delete this earlier result: " + error.message(),
                       write_remedy);
    }
  }
  own_ = std::move(kept);
  list_->rewrite(listing);
}

void ResultFolder::erase() {
  std::set<fs::path> folders;
  for (const auto& [name, stamp] : own_) folders.insert(path(name).parent_path());
  clear();
  unlink(list_path_.c_str());
  for (const fs::path& folder : folders) rmdir(folder.c_str());
  rmdir(path_.c_str());
}

fs::path ResultFolder::claim(const std::string& name) {
  fs::path target = path(name);
  if (claimed_.contains(name)) return target;
  if (own_.contains(name)) {
    keep_if_edited(name);
  } else if (is_present(target)) {
    throw WriteError(target.string(), "Slipstick did not write this file, so it will not replace it",
                     "Move it, or choose another folder with -o.");
  }
  make_folder(target.parent_path());
  own_[name].clear();
  list_->append(list_line(name, ""));
  claimed_.insert(name);
  return target;
}

void ResultFolder::write(const std::string& name, std::string_view bytes, bool durable) {
  write_with(name, [&](OutputFile& file) {
    file.append(bytes);
    if (durable) file.sync();
  });
}

void ResultFolder::write_with(const std::string& name, const std::function<void(OutputFile&)>& fill) {
  replace_file(claim(name), fill);
}

void replace_file(const fs::path& target, const std::function<void(OutputFile&)>& fill) {
  if (target.has_parent_path()) make_folder(target.parent_path());
  const fs::path draft = draft_of(target);
  std::error_code error;
  try {
    OutputFile file(draft);
    file.rename_in_errors(target);
    fill(file);
  } catch (const WriteError&) {
    fs::remove(draft, error);
    throw;
  }
  fs::rename(draft, target, error);
  if (error) throw WriteError(target.string(), "cannot write: " + error.message(), write_remedy);
}

}  // namespace slipstick
