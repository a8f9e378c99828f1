#include "core/io/hdf5/heap.h"

#include <map>

#include "core/io/records.h"

namespace voxkiln {
namespace {

constexpr const char* kHeapPart = "heap of attributes";
constexpr const char* kHeapReferenceTag = "voxkiln heap reference";
/// Of all the heap that one attribute makes us read.
constexpr std::uint64_t kMostHeapBytes = 64 << 20;

/// A conversion that leaves the stored bytes as they are. HDF5 has no other way to give them out.
herr_t keepHeapReference(hid_t from, hid_t to, H5T_cdata_t* state, std::size_t /*count*/,
                         std::size_t /*stride*/, std::size_t /*backgroundStride*/, void* /*values*/,
                         void* /*background*/, hid_t /*transfer*/) {
    if (state->command != H5T_CONV_INIT) {
        return 0;
    }
    char* tag = H5Tget_tag(to);
    const bool ours = tag != nullptr && std::string_view(tag) == kHeapReferenceTag;
    H5free_memory(tag);
    state->need_bkg = H5T_BKG_NO;
    return ours && H5Tget_size(from) == H5Tget_size(to) ? 0 : -1;
}

/// For each text its length, the address of a collection, and its number in that.
std::vector<std::byte> heapReferences(hid_t attribute, std::size_t count, std::size_t addressBytes,
                                      const std::filesystem::path& file) {
    const std::size_t referenceBytes = addressBytes + 2 * sizeof(std::uint32_t);
    const Hdf5Handle raw(H5Tcreate(H5T_OPAQUE, referenceBytes), file);
    hdf5Checked(H5Tset_tag(raw.id(), kHeapReferenceTag), file);
    [[maybe_unused]] static const herr_t kRegistered = [&] {
        const Hdf5Handle text(H5Tcopy(H5T_C_S1), file);
        H5Tset_size(text.id(), H5T_VARIABLE);
        return hdf5Checked(H5Tregister(H5T_PERS_SOFT, "voxkiln_raw", text.id(), raw.id(), keepHeapReference),
                           file);
    }();
    std::vector<std::byte> references(count * referenceBytes);
    hdf5Checked(H5Aread(attribute, raw.id(), references.data()), file);
    return references;
}

std::uint64_t takeHeapNumber(FieldReader& fields, std::size_t width) {
    std::array<std::byte, sizeof(std::uint64_t)> bytes{};
    std::ranges::copy(fields.take(width).first(std::min(width, bytes.size())), bytes.begin());
    return decodeNumber<std::uint64_t>(bytes, std::endian::little);
}

class GlobalHeap {
public:
    GlobalHeap(const std::filesystem::path& path, std::uint64_t base, std::size_t lengthBytes)
        : file_(path), base_(base), lengthBytes_(lengthBytes) {}

    const RecordFile& file() const { return file_; }

    std::string text(std::uint64_t address, std::uint32_t number, std::uint32_t length) {
        if (!collections_.contains(address)) {
            collections_.emplace(address, readCollection(base_ + address));
        }
        const Collection& objects = collections_.at(address);
        const auto found = objects.find(number);
        if (found == objects.end() || found->second.size() < length) {
            throw file_.damaged(kHeapPart);
        }
        spend(length);
        return found->second.substr(0, std::min<std::size_t>(length, found->second.find('\0')));
    }

private:
    using Collection = std::map<std::uint32_t, std::string>;

    void spend(std::uint64_t bytes) {
        if (bytes > bytesLeft_) {
            throw file_.damaged(kHeapPart);
        }
        bytesLeft_ -= bytes;
    }

    /// The collection and each of its objects start with 8 bytes and a length, and are padded to multiples
    /// of 8.
    Collection readCollection(std::uint64_t offset) {
        const auto padding = [](std::uint64_t bytes) { return (8 - bytes % 8) % 8; };
        const std::size_t headBytes = 8 + lengthBytes_ + padding(lengthBytes_);
        const std::vector<std::byte> head = file_.read(offset, headBytes);
        FieldReader start(head, file_, kHeapPart);
        if (!start.text(8).starts_with("GCOL")) {
            throw file_.damaged(kHeapPart);
        }
        const std::uint64_t size = takeHeapNumber(start, lengthBytes_);
        spend(size);
        const std::vector<std::byte> bytes = file_.read(offset, size);
        FieldReader fields(bytes, file_, kHeapPart);
        fields.take(headBytes);
        Collection objects;
        while (fields.left() >= headBytes) {
            const auto number = fields.number<std::uint16_t>();
            fields.take(6);
            const std::uint64_t length = takeHeapNumber(fields, lengthBytes_);
            fields.take(padding(lengthBytes_));
            if (number == 0) {
                break;  // the free space
            }
            objects[number] = asCharacters(fields.take(length));
            fields.take(std::min<std::uint64_t>(padding(length), fields.left()));
        }
        return objects;
    }

    RecordFile file_;
    std::uint64_t base_;
    std::size_t lengthBytes_;
    std::uint64_t bytesLeft_ = kMostHeapBytes;
    std::map<std::uint64_t, Collection> collections_;
};

}  // namespace

std::vector<std::string> readHeapTexts(const Hdf5Object& object, hid_t attribute, std::size_t count) {
    const Hdf5Lock lock;
    const std::filesystem::path& path = object.file();
    const Hdf5Handle file(H5Iget_file_id(object.id()), path);
    const Hdf5Handle properties(H5Fget_create_plist(file.id()), path);
    std::size_t addressBytes = 0;
    std::size_t lengthBytes = 0;
    hsize_t base = 0;
    hdf5Checked(H5Pget_sizes(properties.id(), &addressBytes, &lengthBytes), path);
    hdf5Checked(H5Pget_userblock(properties.id(), &base), path);

    GlobalHeap heap(path, base, lengthBytes);
    const std::vector<std::byte> references = heapReferences(attribute, count, addressBytes, path);
    FieldReader fields(references, heap.file(), kHeapPart);
    std::vector<std::string> texts(count);
    for (std::string& text : texts) {
        const auto length = fields.number<std::uint32_t>();
        const std::uint64_t address = takeHeapNumber(fields, addressBytes);
        const auto number = fields.number<std::uint32_t>();
        text = length == 0 || address == 0 ? "" : heap.text(address, number, length);
    }
    return texts;
}

}  // namespace voxkiln
