#include "core/formats/signatures.h"

#include <algorithm>
#include <array>

#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/formats/formats.h"

namespace voxkiln {
namespace {

using namespace std::string_view_literals;

struct Signature {
    std::string_view bytes;
    std::size_t offset = 0;

    bool isIn(std::string_view head) const {
        return !bytes.empty() && head.size() > offset && head.substr(offset).starts_with(bytes);
    }
};

struct OwnSignature {
    std::string_view extension;
    Signature signature;
};

constexpr std::string_view kHdf5Signature = "\x89HDF\r\n\x1A\n";

constexpr std::array kOwnSignatures{
    OwnSignature{".tif", {"II*\0"sv}},
    OwnSignature{".tif", {"MM\0*"sv}},
    OwnSignature{".tif", {"II+\0\x08\0"sv}},
    OwnSignature{".tif", {"MM\0+\0\x08"sv}},
    OwnSignature{".h5", {kHdf5Signature}},
    OwnSignature{".czi", {"ZISRAWFILE"}},
    OwnSignature{".nd2", {"\xDA\xCE\xBE\x0A"}},
    OwnSignature{".nrrd", {"NRRD000"}},
    OwnSignature{".mha", {"ObjectType = Image"}},
    OwnSignature{".nii", {"n+1\0"sv, 344}},
    OwnSignature{".mrc", {"MAP ", 208}},
    OwnSignature{".nii", {"n+2\0"sv, 4}},
    OwnSignature{".lif", {"<\0L\0M\0S\0D\0a\0t\0a\0"sv, 13}},
    OwnSignature{".nd", {"\"NDInfoFile\""}},
    OwnSignature{".dcm", {"DICM", 128}},
    OwnSignature{".png", {"\x89PNG\r\n\x1A\n"}},
    OwnSignature{".vtk", {"# vtk DataFile"}},
};

/// So short that another format's numbers may look the same.
constexpr std::array kWeakSignatures{
    OwnSignature{".dv", {"\xA0\xC0", 96}}, OwnSignature{".dv", {"\xC0\xA0", 96}},
    OwnSignature{".jpg", {"\xFF\xD8\xFF"}}, OwnSignature{".zip", {"PK\x03\x04"}}};

constexpr std::string_view kThroughBioFormats =
    "open it in Fiji (File > Import > Bio-Formats) and save it as TIFF, or convert it to OME-TIFF with "
    "bfconvert";
constexpr std::string_view kThroughFiji = "open it in Fiji and save it as TIFF";
constexpr std::string_view kByUnpacking = "unpack it first";

struct ForeignFormat {
    std::string_view name;
    std::string_view extensions;
    Signature signature{};
    std::string_view remedy = kThroughBioFormats;
};

constexpr std::array kForeignFormats{
    ForeignFormat{"Leica LEI", ".lei"},
    ForeignFormat{"Olympus OIR", ".oir", {"OLYMPUSRAWFORMAT"}},
    ForeignFormat{"Olympus VSI", ".vsi,.ets", {"SIS\0"sv}},
    ForeignFormat{"Zeiss ZVI", ".zvi"},
    ForeignFormat{"3i SlideBook", ".sld,.sldy"},
    ForeignFormat{"Volocity", ".mvd2"},
    ForeignFormat{"Imspector", ".msr,.obf", {"OMAS_BF\n"}},
    ForeignFormat{"Hamamatsu DCIMG", ".dcimg", {"DCIMG"}},
    ForeignFormat{"Hamamatsu NDPI", ".ndpi,.ndpis"},
    ForeignFormat{"Andor SIF", ".sif", {"Andor Technology"}},
    ForeignFormat{"Gatan DigitalMicrograph", ".dm3,.dm4"},
    ForeignFormat{"Amira", ".am", {"# AmiraMesh"}},
    ForeignFormat{"JPEG 2000", ".jp2", {"\0\0\0\x0CjP  "sv}},
    ForeignFormat{"GIF", ".gif", {"GIF8"}, kThroughFiji},
    ForeignFormat{"AVI", ".avi", {"AVI ", 8}, kThroughFiji},
    ForeignFormat{"HDF4", ".h4,.hdf4", {"\x0E\x03\x13\x01"}, "convert it with h4toh5"},
    ForeignFormat{"NumPy", ".npy", {"\x93NUMPY"}, "load it in Python and save it with tifffile"},
    ForeignFormat{"gzip", ".gz,.tgz", {"\x1F\x8B\x08"}, kByUnpacking},
    ForeignFormat{
        "Git LFS pointer", "", {"version https://git-lfs"}, "fetch the real file with git lfs pull"},
};

std::string bytesAt(const std::filesystem::path& file, std::uint64_t offset, std::uint64_t most) {
    std::string bytes(std::min(most, fileSize(file) - offset), '\0');
    RandomAccessFile(file, RandomAccessFile::Mode::Read)
        .read(offset, std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

/// Such files may begin like anything. Among them, .nii.gz is gzip and an old ND2 is JPEG 2000.
bool startsWithNumbers(const std::filesystem::path& file) {
    return std::ranges::any_of(split(".mrc,.map,.rec,.nii,.gz,.nd2,.hdr,.img,.ids,.pic,.bmp,.lof,.oib", ','),
                               [&](const std::string& extension) { return hasExtension(file, extension); });
}

std::string headOfFile(const std::filesystem::path& file) {
    return bytesAt(file, 0, 512);
}

}  // namespace

bool hasHdf5Signature(const std::filesystem::path& file) {
    // A block of the writer's own may come first, as in MATLAB's files.
    for (std::uint64_t offset = 0; offset < fileSize(file);
         offset = std::max<std::uint64_t>(512, 2 * offset)) {
        if (bytesAt(file, offset, kHdf5Signature.size()) == kHdf5Signature) {
            return true;
        }
    }
    return false;
}

std::optional<std::string> extensionBySignature(const std::filesystem::path& file) {
    const std::string head = headOfFile(file);
    for (const auto& [extension, signature] : kOwnSignatures) {
        if (signature.isIn(head)) {
            // These are TIFF outside, but their pages are previews, or hold the stack in a way of their own.
            const bool disguised =
                extension == ".tif" &&
                (hasExtension(file, ".vsi") || hasExtension(file, ".ndpi") || hasExtension(file, ".ims"));
            return disguised ? std::nullopt : std::optional<std::string>(extension);
        }
    }
    for (const auto& [extension, signature] : kWeakSignatures) {
        if (signature.isIn(head) && !startsWithNumbers(file)) {
            return std::string(extension);
        }
    }
    return head.starts_with("MATLAB 7.3") ? std::optional<std::string>(".h5") : std::nullopt;
}

std::optional<std::string> foreignFormatAdvice(const std::filesystem::path& file, bool hasOwnExtension) {
    const auto ends = [&](const std::string& extension) {
        return !extension.empty() && hasExtension(file, extension);
    };
    const bool mayMislead = hasOwnExtension && startsWithNumbers(file);
    const std::string head = headOfFile(file);
    auto found = std::ranges::find_if(kForeignFormats, [&](const ForeignFormat& format) {
        return !hasOwnExtension && std::ranges::any_of(split(format.extensions, ','), ends);
    });
    if (found == kForeignFormats.end() && !mayMislead) {
        found = std::ranges::find_if(
            kForeignFormats, [&](const ForeignFormat& format) { return format.signature.isIn(head); });
    }
    if (found == kForeignFormats.end()) {
        return std::nullopt;
    }
    return "its format is " + std::string(found->name) + ", which Voxkiln does not read; " +
           std::string(found->remedy);
}

}  // namespace voxkiln
