#include "core/formats/movie/mp4_boxes.h"

#include <cmath>
#include <numeric>

namespace voxkiln {
namespace {

constexpr std::uint64_t kTicksOfAFrame = 1000;
constexpr std::uint64_t kFixedOne = 1 << 16;

std::string mp4Box(const std::string& type, const std::string& content) {
    return bigEndian(8 + content.size()) + type + content;
}

std::string mp4Words(const std::vector<std::uint64_t>& numbers) {
    std::string bytes;
    for (const std::uint64_t number : numbers) {
        bytes += bigEndian(number);
    }
    return bytes;
}

std::string zeroBytes(std::size_t count) {
    std::string bytes(count, '\0');
    return bytes;
}

std::string describeSamples(const Mp4Track& track) {
    const std::string& sequence = track.sequenceParameters;
    // The profile and the level, lengths of four bytes, and one set of parameters of each kind.
    const std::string decoder = "\x01" + sequence.substr(1, 3) + "\xff\xe1" + bigEndian(sequence.size(), 2) +
                                sequence + "\x01" + bigEndian(track.pictureParameters.size(), 2) +
                                track.pictureParameters;
    constexpr std::uint64_t kDotsPerInch = 72 * kFixedOne;
    return mp4Box("avc1", zeroBytes(6) + bigEndian(1, 2) + zeroBytes(16) + bigEndian(track.format.width, 2) +
                              bigEndian(track.format.height, 2) + mp4Words({kDotsPerInch, kDotsPerInch, 0}) +
                              bigEndian(1, 2) + zeroBytes(32) + bigEndian(24, 2) + bigEndian(0xffff, 2) +
                              mp4Box("avcC", decoder));
}

}  // namespace

std::string bigEndian(std::uint64_t number, int bytes) {
    std::string text;
    while (bytes-- > 0) {
        text += static_cast<char>(number >> (8 * bytes));
    }
    return text;
}

std::string Mp4Track::head() const {
    const std::uint64_t bytes = std::reduce(frameBytes.begin(), frameBytes.end());
    // A size of 1 announces one of 64 bits.
    return mp4Box("ftyp", "isom" + bigEndian(512) + "isomiso2avc1mp41") + bigEndian(1) + "mdat" +
           bigEndian(16 + bytes, 8);
}

std::string Mp4Track::index() const {
    const std::uint64_t frames = frameBytes.size();
    const std::uint64_t ticksPerSecond = std::llround(format.framesPerSecond * kTicksOfAFrame);
    const std::uint64_t duration = frames * kTicksOfAFrame;
    const std::string unturned = mp4Words({kFixedOne, 0, 0, 0, kFixedOne, 0, 0, 0, 1 << 30});
    // Each box begins with a word of version and flags. All frames are one chunk.
    const std::string samples = mp4Box("stsd", mp4Words({0, 1}) + describeSamples(*this)) +
                                mp4Box("stts", mp4Words({0, 1, frames, kTicksOfAFrame})) +
                                mp4Box("stss", mp4Words({0, keyFrames.size()}) + mp4Words(keyFrames)) +
                                mp4Box("stsc", mp4Words({0, 1, 1, frames, 1})) +
                                mp4Box("stsz", mp4Words({0, 0, frames}) + mp4Words(frameBytes)) +
                                mp4Box("stco", mp4Words({0, 1, head().size()}));
    const std::string inThisFile =
        mp4Box("dinf", mp4Box("dref", mp4Words({0, 1}) + mp4Box("url ", mp4Words({1}))));
    constexpr std::uint64_t kNoLanguage = 0x55c40000;
    const std::string media =
        mp4Box("mdhd", mp4Words({0, 0, 0, ticksPerSecond, duration, kNoLanguage})) +
        mp4Box("hdlr", zeroBytes(8) + "vide" + zeroBytes(13)) +
        mp4Box("minf", mp4Box("vmhd", mp4Words({1, 0, 0})) + inThisFile + mp4Box("stbl", samples));
    const std::string track =
        mp4Box("tkhd", mp4Words({3, 0, 0, 1, 0, duration}) + zeroBytes(16) + unturned +
                           mp4Words({format.width * kFixedOne, format.height * kFixedOne})) +
        mp4Box("mdia", media);
    return mp4Box("moov",
                  mp4Box("mvhd", mp4Words({0, 0, 0, ticksPerSecond, duration, kFixedOne, 1 << 24, 0, 0}) +
                                     unturned + zeroBytes(24) + mp4Words({2})) +
                      mp4Box("trak", track));
}

}  // namespace voxkiln
