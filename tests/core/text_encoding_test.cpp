#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/base/utf16.h"

namespace voxkiln {
namespace {

using std::string_view_literals::operator""sv;

std::optional<std::string> fromUtf16(std::string_view bytes, std::endian order) {
    return decodeUtf16(std::as_bytes(std::span(bytes)), order);
}

// Exports record digests, so they must not differ between systems. These are the shared xxHash library's.
TEST(Digest, IsXxh3With128Bits) {
    EXPECT_EQ(digest(""), "99aa06d3014798d86001c324468d497f");
    EXPECT_EQ(digest("abc"), "06b05ab6733a618578af5f94892f3950");
}

TEST(TextEncoding, BytesThatAreNotUtf8AreLatin1) {
    EXPECT_EQ(validUtf8("\xB5m \u03BCm \U0001F52C"), "\u00B5m \u03BCm \U0001F52C");
    // Too long a form, a surrogate, a code beyond Unicode, and a sequence that is cut short.
    EXPECT_EQ(validUtf8("\xC0\xAF"), "\u00C0\u00AF");
    EXPECT_EQ(validUtf8("\xED\xA0\xB0"), "\u00ED\u00A0\u00B0");
    EXPECT_EQ(validUtf8("\xF4\xA0\xA1\xA2"), "\u00F4\u00A0\u00A1\u00A2");
    EXPECT_EQ(validUtf8("a\xE2\xA2"), "a\u00E2\u00A2");
    EXPECT_EQ(validUtf8({}), "");
}

TEST(TextEncoding, Utf16InEitherOrder) {
    EXPECT_EQ(fromUtf16("\xB5\x00\x3D\xD8\x2C\xDD"sv, std::endian::little), "\u00B5\U0001F52C");
    EXPECT_EQ(fromUtf16("\x00\xB5\xD8\x3D\xDD\x2C"sv, std::endian::big), "\u00B5\U0001F52C");
    EXPECT_EQ(fromUtf16("\xD8\x3D"sv, std::endian::big), std::nullopt);
    EXPECT_EQ(fromUtf16("\xDD\x2C\x00\x41"sv, std::endian::big), std::nullopt);
    EXPECT_EQ(fromUtf16(encodeUtf16("\xB5 \U0001F52C"), std::endian::native), "\u00B5 \U0001F52C");
}

}  // namespace
}  // namespace voxkiln
