#include "src/fclib/hdf5_file.h"

#include <hdf5.h>
#include <slipstick/errors.h>

namespace slipstick {
namespace {

/// Releases an HDF5 object of any kind.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

void require_stored(bool succeeded) {
  if (!succeeded) throw WriteError("HDF5", "cannot encode the problem", "Free some memory.");
}

}  // namespace

Hdf5File::Hdf5File(const std::filesystem::path& path) : name_(path.string()) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  if (std::error_code error; !is_regular_file(path, error))
    throw InputError(name_, "there is no such file", "Check the path.");
  file_ = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
  if (file_ < 0)
    throw InputError(name_, "this is no HDF5 file, or it is cut short or damaged",
                     "Export or fetch the problem again.");
}

Hdf5File::Hdf5File() {
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_core(access, 1 << 20, false);
  file_ = H5Fcreate("problem in memory", H5F_ACC_TRUNC, H5P_DEFAULT, access);
  require_stored(file_ >= 0);
}

Hdf5File::~Hdf5File() { H5Fclose(file_); }

bool Hdf5File::has(const std::string& path) const { return H5Lexists(file_, path.c_str(), H5P_DEFAULT) > 0; }

void Hdf5File::reject(const std::string& path, const std::string& cause, const std::string& remedy) const {
  throw InputError(name_, path + " " + cause, remedy);
}

template <class Values>
Values Hdf5File::read(const std::string& path, hid_t type) const {
  const Handle dataset(H5Dopen2(file_, path.c_str(), H5P_DEFAULT));
  if (dataset < 0) reject(path, "is missing");
  const H5T_class_t kind = H5Tget_class(Handle(H5Dget_type(dataset)));
  if (kind != H5T_INTEGER && kind != H5Tget_class(type)) reject(path, "holds the wrong kind of value");
  const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)));
  // Compression gains a factor of about a thousand at most.
  hsize_t file_size = 0;
  H5Fget_filesize(file_, &file_size);
  if (count < 0 || count > 1'000'000'000 ||
      static_cast<hsize_t>(count) > 1000 * std::min(file_size, H5Dget_storage_size(dataset))) {
    reject(path, "promises more values than the file holds");
  }
  Values values(count);
  if (count > 0 && H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) < 0)
    reject(path, "is damaged");
  return values;
}

std::vector<long> Hdf5File::integers(const std::string& path) const {
  return read<std::vector<long>>(path, H5T_NATIVE_LONG);
}
Vector Hdf5File::reals(const std::string& path) const { return read<Vector>(path, H5T_NATIVE_DOUBLE); }

long Hdf5File::integer(const std::string& path) const {
  const std::vector<long> values = integers(path);
  if (values.size() != 1) reject(path, "is not one number");
  return values.front();
}

void Hdf5File::write(const std::string& path, hid_t type, std::size_t count, const void* values) const {
  const Handle link(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(link, 1);
  const hsize_t size = count;
  const Handle space(H5Screate_simple(1, &size, nullptr));
  const Handle dataset(H5Dcreate2(file_, path.c_str(), type, space, link, H5P_DEFAULT, H5P_DEFAULT));
  require_stored(dataset >= 0 &&
                 (count == 0 || H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0));
}

void Hdf5File::write(const std::string& path, std::span<const int> values) {
  write(path, H5T_NATIVE_INT, values.size(), values.data());
}
void Hdf5File::write(const std::string& path, std::span<const double> values) {
  write(path, H5T_NATIVE_DOUBLE, values.size(), values.data());
}

void Hdf5File::write_text(const std::string& path, const std::string& text) {
  const Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, text.size() + 1);
  write(path, type, 1, text.c_str());
}

std::string Hdf5File::bytes() const {
  require_stored(H5Fflush(file_, H5F_SCOPE_GLOBAL) >= 0);
  const ssize_t size = H5Fget_file_image(file_, nullptr, 0);
  require_stored(size >= 0);
  std::string image(size, '\0');
  require_stored(H5Fget_file_image(file_, image.data(), image.size()) == size);
  return image;
}

}  // namespace slipstick
