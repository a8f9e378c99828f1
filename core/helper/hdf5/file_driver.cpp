#include "core/helper/hdf5/file_driver.h"

#if __has_include(<H5FDdevelop.h>)
#include <H5FDdevelop.h>
#endif

#include <algorithm>
#include <limits>

#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/formats/file_source.h"

namespace voxkiln {
namespace {

struct DrivenFile : H5FD_t {
    explicit DrivenFile(const std::filesystem::path& path)
        : H5FD_t{}, bytes(path, RandomAccessFile::Mode::Read), size(fileSize(path)) {}

    RandomAccessFile bytes;
    haddr_t size;
    haddr_t end = 0;  ///< as the file's own metadata has it
};

/// A read into this is noted and not done.
std::pair<std::uint64_t, std::uint64_t> notedRead;

H5FD_t* openDrivenFile(const char* name, unsigned /*flags*/, hid_t /*access*/, haddr_t /*most*/) noexcept {
    try {
        return new DrivenFile(pathFromUtf8(name));
    } catch (const std::exception&) {
        return nullptr;
    }
}

herr_t readDrivenFile(H5FD_t* opened, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t offset,
                      std::size_t size, void* room) noexcept {
    if (room == &notedRead) {
        notedRead = {offset, size};
        return 0;
    }
    const auto& file = *static_cast<DrivenFile*>(opened);
    const std::span out(static_cast<std::byte*>(room), size);
    // HDF5 reads ahead, and expects zeros beyond the end.
    const std::size_t present = std::min<haddr_t>(size, file.size - std::min(offset, file.size));
    std::ranges::fill(out.subspan(present), std::byte{0});
    try {
        file.bytes.read(offset, out.first(present));
        return 0;
    } catch (const std::exception&) {
        return -1;
    }
}

}  // namespace

hid_t hdf5FileDriver() {
    static const hid_t kDriver = [] {
        H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
        driver.version = H5FD_CLASS_VERSION;
        driver.value = static_cast<H5FD_class_value_t>(H5_VFD_RESERVED);
#endif
        driver.name = "voxkiln";
        driver.maxaddr = std::numeric_limits<haddr_t>::max() / 2;
        driver.fc_degree = H5F_CLOSE_WEAK;
        driver.open = openDrivenFile;
        driver.close = [](H5FD_t* file) -> herr_t {
            delete static_cast<DrivenFile*>(file);
            return 0;
        };
        driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) {
            return static_cast<const DrivenFile*>(file)->end;
        };
        driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) -> herr_t {
            static_cast<DrivenFile*>(file)->end = end;
            return 0;
        };
        driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) {
            return static_cast<const DrivenFile*>(file)->size;
        };
        driver.read = readDrivenFile;
        driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, std::size_t, const void*) -> herr_t {
            return -1;
        };
        driver.query = [](const H5FD_t*, unsigned long* features) -> herr_t {
            *features = H5FD_FEAT_DATA_SIEVE;
            return 0;
        };
        return H5FDregister(&driver);
    }();
    return kDriver;
}

std::pair<std::uint64_t, std::uint64_t> placeOfRead(const std::function<void(void* room)>& read) {
    notedRead = {};
    read(&notedRead);
    return notedRead;
}

}  // namespace voxkiln
