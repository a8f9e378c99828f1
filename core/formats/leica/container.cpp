#include "core/formats/leica/container.h"

#include <map>
#include <set>
#include <utility>

#include "core/base/files.h"
#include "core/base/utf16.h"
#include "core/formats/companions.h"
#include "core/formats/records.h"
#include "core/formats/web.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t kLeicaChunkMark = 0x70;
constexpr std::uint8_t kLeicaFieldMark = 0x2A;
constexpr int kDeepestLeicaTree = 64;

/// Reads fields one after another.
class LeicaCursor {
public:
    explicit LeicaCursor(const RecordFile& file) : file_(file) {}

    std::uint64_t offset = 0;

    void beginChunk() {
        if (next<std::uint32_t>() != kLeicaChunkMark) {
            throw file_.damaged("list of images");
        }
        next<std::uint32_t>();  // a size that leaves out the voxels
    }

    template <class Number>
    Number field() {
        if (next<std::uint8_t>() != kLeicaFieldMark) {
            throw file_.damaged("list of images");
        }
        return next<Number>();
    }

    std::string text() {
        const std::vector<std::byte> bytes = take(std::uint64_t{2} * field<std::uint32_t>());
        return decodeUtf16(bytes, std::endian::little).value_or("");
    }

    LeicaBlock block(std::uint64_t size) {
        LeicaBlock found{file_.path(), offset, size};
        offset += std::min(size, file_.size());
        return found;
    }

private:
    std::vector<std::byte> take(std::uint64_t count) {
        return file_.readMetadata(std::exchange(offset, offset + count), count);
    }

    template <class Number>
    Number next() {
        return decodeNumber<Number>(take(sizeof(Number)), std::endian::little);
    }

    const RecordFile& file_;
};

std::map<std::string, LeicaBlock> readLeicaBlocks(const RecordFile& file, LeicaCursor& cursor, int version) {
    std::map<std::string, LeicaBlock> blocks;
    try {
        while (cursor.offset < file.size()) {
            cursor.beginChunk();
            const std::uint64_t size =
                version == 1 ? cursor.field<std::uint32_t>() : cursor.field<std::uint64_t>();
            const std::string id = cursor.text();
            blocks[id] = cursor.block(size);
        }
    } catch (const FileError&) {
        return blocks;  // the images before the damage are whole
    }
    return blocks;
}

class LeicaReader {
public:
    explicit LeicaReader(Reach reach) : reach_(reach) {}

    LeicaContainer found;

    void addFile(const fs::path& path, const std::string& folder, int depth) {
        const RecordFile file(path);
        LeicaCursor cursor(file);
        const bool isBinary =
            file.holds(0, 4) &&
            decodeNumber<std::uint32_t>(file.read(0, 4), std::endian::little) == kLeicaChunkMark;
        if (isBinary) {
            cursor.beginChunk();
        }
        std::string xml = isBinary ? cursor.text() : readTextFile(path, kLargestMetadataBlock);
        Described described{path, std::make_shared<pugi::xml_document>()};
        if (xml == "LMS_Object_File") {
            cursor.field<std::uint32_t>();  // two version numbers
            cursor.field<std::uint32_t>();
            described.only = cursor.block(cursor.field<std::uint64_t>());
            cursor.beginChunk();
            xml = cursor.text();
            xml = xml.starts_with("<Data>") ? "<Old><Element>" + xml + "</Element></Old>" : xml;
        }
        const bool isXml =
            described.document->load_buffer(xml.data(), xml.size(), pugi::parse_default, pugi::encoding_utf8);
        const pugi::xml_node root = described.document->document_element();
        if (!isXml || root.child("Element").empty()) {
            throw cannotRead(path, "it is not a Leica file, or its description is cut short or damaged");
        }
        if (isBinary && !described.only) {
            described.blocks = readLeicaBlocks(file, cursor, root.attribute("Version").as_int());
        }
        addElement(described, root.child("Element"), folder, depth);
    }

private:
    struct Described {
        fs::path file;
        std::shared_ptr<pugi::xml_document> document;
        std::map<std::string, LeicaBlock> blocks;
        std::optional<LeicaBlock> only;
    };

    void addElement(const Described& described, const pugi::xml_node& element, const std::string& folder,
                    int depth) {
        if (depth > kDeepestLeicaTree) {
            throw cannotRead(described.file,
                             "its folders lie more than " + std::to_string(kDeepestLeicaTree) + " deep");
        }
        const std::string name = shortenedName(folder + element.attribute("Name").value());
        const pugi::xml_node memory = element.child("Memory");
        if (!element.child("Data").child("Image").empty() &&
            (described.only || memory.attribute("Size").as_ullong() > 0)) {
            const auto block = described.blocks.find(memory.attribute("MemoryBlockID").value());
            found.images.push_back({name, described.file, element, described.document,
                                    block == described.blocks.end() ? described.only : block->second});
        }
        // The outermost element is the project itself.
        const std::string inside = depth == 0 ? "" : name + "/";
        for (const pugi::xml_node& child : element.child("Children").children()) {
            if (std::string_view(child.name()) != "Reference") {
                addElement(described, child, inside, depth + 1);
            } else if (const fs::path other = leicaFileNamedBy(described.file, child, reach_);
                       seen_.insert(trueNameOf(other)).second) {
                found.otherFiles.push_back(other);
                addFile(other, inside, depth + 1);
            }
        }
    }

    Reach reach_;
    std::set<fs::path> seen_;
};

}  // namespace

LeicaContainer LeicaContainer::read(const fs::path& path, Reach reach) {
    LeicaReader reader(reach);
    reader.addFile(path, "", 0);
    return std::move(reader.found);
}

fs::path leicaFileNamedBy(const fs::path& referrer, const pugi::xml_node& reference, Reach reach) {
    // An XLIF lies in a folder Metadata, beside the files that it describes.
    const bool isAside = lowercase(pathToUtf8(referrer.parent_path().filename())) == "metadata";
    const fs::path base = isAside ? referrer.parent_path().parent_path() / referrer.filename() : referrer;
    const std::string name = (isAside ? pathToUtf8(referrer.parent_path().filename()) + "/" : "") +
                             percentDecoded(reference.attribute("File").value());
    // The names were written on Windows, where case does not count.
    const fs::path exact = fileNamedBy(base, name, reach);
    return existingFileNamedBy(
        base,
        pathToUtf8(inAnyCase(exact).lexically_proximate(base.has_parent_path() ? base.parent_path() : ".")),
        reach);
}

}  // namespace voxkiln
