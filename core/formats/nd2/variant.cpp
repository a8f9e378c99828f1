#include "core/formats/nd2/variant.h"

#include <algorithm>
#include <limits>
#include <pugixml.hpp>

#include "core/base/text.h"
#include "core/base/utf16.h"
#include "core/store/codecs.h"

namespace voxkiln {
namespace {

/// Up to the first zero. Empty if it is not valid UTF-16.
std::string nd2Text(std::span<const std::byte> bytes) {
    std::size_t end = 0;
    while (end + 1 < bytes.size() && (bytes[end] | bytes[end + 1]) != std::byte{0}) {
        end += sizeof(char16_t);
    }
    return decodeUtf16(bytes.first(end), std::endian::little).value_or("");
}

class Nd2VariantParser {
public:
    explicit Nd2VariantParser(const RecordFile& file) : file_(file) {}

    /// Each entry is a type, the length of its name, the name, and a value.
    void readBinary(std::span<const std::byte> bytes, std::uint32_t count, int depth, Nd2Variant& parent) {
        FieldReader fields(bytes, file_, kPart);
        for (; count > 0 && fields.left() > 0; --count) {
            const std::size_t before = fields.left();
            const auto type = fields.number<std::uint8_t>();
            const std::size_t nameLength = fields.number<std::uint8_t>();
            if (type == kCompressed) {
                fields.take(10);
                admit(depth);
                const std::vector<std::byte> inflated =
                    decompressUpTo(Codec::Zlib, fields.rest(), bytesLeft_, file_.path());
                bytesLeft_ -= inflated.size();
                readBinary(inflated, count, depth + 1, parent);
                return;
            }
            admit(depth);
            Nd2Variant& node = parent.members.emplace_back();
            node.name = nd2Text(fields.take(nameLength * sizeof(char16_t)));
            if (type != kLevel) {
                readValue(type, fields, node);
                continue;
            }
            const auto members = fields.number<std::uint32_t>();
            const auto length = fields.number<std::uint64_t>();  // from the start of this entry
            readBinary(fields.take(length - (before - fields.left())), members, depth + 1, node);
            fields.take(
                std::min<std::uint64_t>(fields.left(), members * sizeof(std::uint64_t)));  // their offsets
        }
    }

    void readXml(const pugi::xml_node& element, int depth, Nd2Variant& parent) {
        for (const pugi::xml_node& child : element.children()) {
            admit(depth);
            Nd2Variant& node = parent.members.emplace_back();
            node.name = child.name();
            const std::string_view type = child.attribute("runtype").value();
            const std::string_view value = child.attribute("value").value();
            if (type == "CLxStringW") {
                node.text = validUtf8(value);
            } else if (type == "bool") {
                node.number = lowercase(value) == "true" || value == "1" ? 1 : 0;
            } else {
                node.number = parseNumber(value);
            }
            readXml(child, depth + 1, node);
        }
    }

private:
    enum Type {
        kBool = 1,
        kInt32,
        kUInt32,
        kInt64,
        kUInt64,
        kDouble,
        kPointer,
        kString,
        kBytes,
        kLevel = 11,
        kCompressed = 76
    };
    static constexpr const char* kPart = "metadata";
    static constexpr int kDeepest = 100;

    void admit(int depth) {
        if (depth > kDeepest || nodesLeft_-- == 0) {
            throw cannotRead(file_.path(), "its metadata is damaged, or has too many entries or levels");
        }
    }

    void readValue(std::uint8_t type, FieldReader& fields, Nd2Variant& node) const {
        switch (type) {
            case kBool: node.number = fields.number<std::uint8_t>(); break;
            case kInt32: node.number = fields.number<std::int32_t>(); break;
            case kUInt32: node.number = fields.number<std::uint32_t>(); break;
            case kInt64: node.number = static_cast<double>(fields.number<std::int64_t>()); break;
            case kUInt64:
            case kPointer: node.number = static_cast<double>(fields.number<std::uint64_t>()); break;
            case kDouble: node.number = fields.number<double>(); break;
            case kBytes: node.text = asCharacters(fields.take(fields.number<std::uint64_t>())); break;
            case kString: {
                const std::span<const std::byte> start = fields.rest();
                while (fields.number<char16_t>() != 0) {
                }
                node.text = nd2Text(start.first(start.size() - fields.left()));
                break;
            }
            default: throw file_.damaged(kPart);
        }
    }

    const RecordFile& file_;
    std::int64_t nodesLeft_ = 1 << 21;
    std::size_t bytesLeft_ = kLargestMetadataBlock;
};

}  // namespace

const Nd2Variant& Nd2Variant::operator[](std::string_view member) const {
    static const Nd2Variant kNone;
    const auto found = std::ranges::find(members, member, &Nd2Variant::name);
    return found == members.end() ? kNone : *found;
}

std::int64_t Nd2Variant::count() const {
    const double value = number.value_or(0);
    return value >= 0 && value <= std::numeric_limits<std::uint32_t>::max() ? static_cast<std::int64_t>(value)
                                                                            : 0;
}

bool Nd2Variant::flag(std::size_t index) const {
    if (!members.empty()) {
        return index < members.size() && members[index].count() != 0;
    }
    return text.empty() || (index < text.size() && text[index] != 0);
}

Nd2Variant parseNd2Variant(std::span<const std::byte> bytes, const RecordFile& file) {
    Nd2Variant root;
    Nd2VariantParser parser(file);
    if (asCharacters(bytes).starts_with('<')) {
        pugi::xml_document document;
        if (!document.load_buffer(bytes.data(), bytes.size())) {
            throw file.damaged("metadata");
        }
        parser.readXml(document.document_element(), 0, root);
    } else {
        parser.readBinary(bytes, 1, 0, root);
    }
    if (root.members.size() == 1) {
        return std::move(root.members.front());
    }
    return root;
}

}  // namespace voxkiln
