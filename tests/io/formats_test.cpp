#include "core/formats/formats.h"

#include <tiffio.h>

#include <clocale>
#include <cstdlib>

#include "core/base/worker_pool.h"
#include "core/formats/open.h"
#include "core/volume/memory_source.h"
#include "tests/io/support.h"

// What only the library can show: boxes in any order from many threads. tests/oracle has other readers.

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kThreads = 4;

std::vector<Box> shuffledTiles(const Shape& shape, const Index3& tile) {
    std::vector<Box> tiles;
    const Box whole = Box::of(shape);
    for (std::int64_t number = 0; number < whole.frameCount(); ++number) {
        for (std::int64_t z = 0; z < shape.space[kZ]; z += tile[kZ]) {
            for (std::int64_t y = 0; y < shape.space[kY]; y += tile[kY]) {
                for (std::int64_t x = 0; x < shape.space[kX]; x += tile[kX]) {
                    tiles.push_back(
                        Box::in(whole.frame(number), intersection(whole.space, Box3::at({z, y, x}, tile))));
                }
            }
        }
    }
    std::ranges::shuffle(tiles, std::mt19937(2));
    return tiles;
}

void writeTiles(const Volume& volume, const std::vector<Box>& tiles, Sink& sink) {
    const MemorySource source(volume);
    WorkerPool(kThreads).forEach(tiles.size(), [&](std::size_t item, std::size_t) {
        sink.write(tiles[item].frame(0), tiles[item].space, source.read(tiles[item]).bytes());
    });
}

void writeInTiles(const fs::path& path, const Volume& volume, const std::string& provenance = "{}") {
    const std::unique_ptr<FileSink> sink = formatToWrite(path).create(path, volume.info());
    writeTiles(volume, shuffledTiles(volume.info().shape, {2, 4, 5}), *sink);
    sink->finish(provenance);
}

Volume readInTiles(const fs::path& path, const Index3& tile = {3, 7, 6}) {
    const std::shared_ptr<const Source> source = openSource(path);
    Volume volume(source->info());
    MemorySink sink(volume);
    const std::vector<Box> tiles = shuffledTiles(volume.info().shape, tile);
    WorkerPool(kThreads).forEach(tiles.size(), [&](std::size_t item, std::size_t) {
        sink.write(tiles[item].frame(0), tiles[item].space, source->read(tiles[item]).bytes());
    });
    return volume;
}

class Formats : public FolderTest {
protected:
    void expectRoundTrip(const FileFormat& format, const VolumeInfo& info,
                         const std::string& provenance = "{}") const {
        SCOPED_TRACE(format.name + ", " + dtypeName(info.dtype) + ", " + formatSize(info.shape.space));
        const fs::path path = folder() / ("out" + format.extensions.front());
        const Volume written = randomVolume(info);
        writeInTiles(path, written, provenance);
        const Volume read = readInTiles(path);
        EXPECT_TRUE(sameVoxels(read, written));
        EXPECT_EQ(read.info().spacing, info.spacing);
    }

    const VolumeInfo stack = VolumeInfo::of({.space = {5, 9, 11}}, DType::UInt16, {2.5, 0.38, 0.125});
};

TEST_F(Formats, KeepEveryTypeAndAllFiveAxes) {
    for (const FileFormat& format : writableFormats()) {
        const bool mrc = format.name == "MRC";
        for (const DType dtype : kAllDTypes) {
            if (!mrc || byteSize(dtype) == 2 || dtype == DType::Float32) {
                expectRoundTrip(format,
                                VolumeInfo::of({mrc ? 1 : 2, mrc ? 1 : 3, {5, 9, 11}}, dtype, stack.spacing));
            }
        }
    }
}

TEST_F(Formats, KeepAxesOfLengthOneAndUnknownSteps) {
    const std::optional<double> unknown;
    for (const FileFormat& format : writableFormats()) {
        for (const Shape& shape :
             {Shape{}, Shape{1, 1, {1, 9, 11}}, Shape{1, 1, {5, 1, 11}}, Shape{1, 1, {5, 9, 1}},
              Shape{3, 1, {1, 9, 11}}, Shape{1, 3, {1, 9, 11}}, Shape{1, 2, {1, 1, 1}}}) {
            for (const Spacing& spacing : {Spacing{}, stack.spacing, Spacing{unknown, 0.5, 0.25},
                                           Spacing{2, unknown, unknown}, Spacing{2, unknown, 0.5}}) {
                if (format.name != "MRC" || shape.t * shape.c == 1) {
                    expectRoundTrip(format, VolumeInfo::of(shape, DType::Int16, spacing));
                }
            }
        }
    }
}

TEST_F(Formats, KeepAProvenanceOfAnyLength) {
    for (const FileFormat& format : writableFormats()) {
        for (const std::size_t length : {10, 300000}) {
            const std::string provenance = R"({"measured":"C:\\new \"<a> & 'b'\" := \u00b5)" +
                                           std::string(length, ' ') + R"(","software":"Voxkiln 1"})";
            expectRoundTrip(format, stack, provenance);
            const Origin origin = openSource(folder() / ("out" + format.extensions.front()))->origin();
            EXPECT_TRUE(origin.provenance == (format.name == "MRC" ? "" : provenance)) << format.name;
        }
    }
}

TEST_F(Formats, KeepChannelNamesAndColours) {
    for (const FileFormat& format : writableFormats()) {
        for (const std::int64_t channels : {1, 2}) {
            VolumeInfo info = VolumeInfo::of({1, channels, {2, 3, 4}}, DType::UInt8);
            info.channelNames = {"<a & \"b\"> \\n", "Größe 細胞"};
            info.channelColours = {Colour{255, 0, 128}, Colour{1, 200, 0}};
            info.channelNames.resize(channels);
            info.channelColours.resize(channels);
            if (format.name != "MRC") {
                const fs::path path = folder() / ("out" + format.extensions.front());
                writeInTiles(path, randomVolume(info));
                EXPECT_EQ(openSource(path)->info().channelNames, info.channelNames) << format.name;
                EXPECT_EQ(openSource(path)->info().channelColours, info.channelColours) << format.name;
            }
        }
    }
}

TEST_F(Formats, CompressedTiffTakesBoxesInAnyOrderAndAgain) {
    const Volume written = randomVolume(VolumeInfo::of({2, 2, {2, 70, 2000}}, DType::UInt16));
    const fs::path path = folder() / "out.tif";
    const std::unique_ptr<FileSink> sink = formatToWrite(path).createCompressed(path, written.info());
    // After a failed allocation the evaluator starts a tile again, in smaller boxes.
    std::vector<Box> first = shuffledTiles(written.info().shape, {1, 50, 1500});
    first.resize(first.size() / 2);
    writeTiles(written, first, *sink);
    EXPECT_THROW(sink->finish("{}"), UsageError);
    writeTiles(written, shuffledTiles(written.info().shape, {2, 25, 750}), *sink);
    sink->finish("{}");
    EXPECT_TRUE(sameVoxels(readInTiles(path, {2, 30, 900}), written));
}

/// Writes planes with libtiff, each followed by its copies in the other volumes as subdirectories.
void writePyramid(const fs::path& path, std::vector<Volume> levels) {
    TIFF* tiff = TIFFOpen(path.string().c_str(), "w");
    std::vector<toff_t> offsets(levels.size() - 1);
    for (std::int64_t z = 0; z < levels[0].info().shape.space[kZ]; ++z) {
        TIFFSetField(tiff, TIFFTAG_SUBIFD, static_cast<int>(offsets.size()), offsets.data());
        for (Volume& level : levels) {
            const Index3& size = level.info().shape.space;
            TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<int>(size[kX]));
            TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, static_cast<int>(size[kY]));
            TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
            TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
            TIFFWriteEncodedStrip(tiff, 0, &level.bytes()[z * size[kY] * size[kX]], size[kY] * size[kX]);
            TIFFWriteDirectory(tiff);
        }
    }
    TIFFClose(tiff);
}

TEST_F(Formats, TiffSubdirectoriesAreLevels) {
    std::vector<Volume> levels;
    // The last is a picture of something else, such as a slide's label.
    for (const Index3& size : {Index3{3, 41, 61}, Index3{3, 21, 31}, Index3{3, 10, 15}, Index3{3, 2, 14}}) {
        levels.push_back(randomVolume(VolumeInfo::of({.space = size}, DType::UInt8)));
    }
    const fs::path path = folder() / "in.tif";
    writePyramid(path, levels);
    for (const bool renamed : {false, true}) {
        const auto source = openSource(path, {.axes = renamed ? "TYX" : ""});
        ASSERT_EQ(source->levels().size(), 3U);
        for (int level = 0; level < 3; ++level) {
            const Index3& size = levels[level].info().shape.space;
            const Shape shape = renamed ? Shape{3, 1, {1, size[kY], size[kX]}} : Shape{.space = size};
            ASSERT_EQ(source->levels()[level], shape);
            std::vector<std::byte> read(shape.voxels());
            source->read(Box::of(shape), read, level);
            EXPECT_TRUE(std::ranges::equal(read, levels[level].bytes())) << level;
        }
    }
}

TEST_F(Formats, AFolderOfPlanesKnowsItsFiles) {
    for (const char* name : {"z1.tif", "z2.tif"}) {
        writeInTiles(folder() / name, randomVolume(VolumeInfo::of({.space = {1, 3, 4}}, DType::UInt8)));
    }
    const auto source = openSource(folder(), {.spacing = Spacing{1, 1, 1}});
    EXPECT_EQ(source->origin().files, (std::vector{folder() / "z1.tif", folder() / "z2.tif"}));
    fs::last_write_time(folder() / "z2.tif",
                        fs::last_write_time(folder() / "z2.tif") + std::chrono::seconds(2));
    EXPECT_NE(openSource(folder(), {.spacing = Spacing{1, 1, 1}})->identity(), source->identity());
}

TEST_F(Formats, RefuseABoxThatDoesNotFit) {
    const fs::path path = folder() / "out.tif";
    const std::unique_ptr<FileSink> sink = formatToWrite(path).create(path, stack);
    const std::vector<std::byte> voxel(2);
    EXPECT_THROW(sink->write({}, Box3::at({5, 0, 0}, {1, 1, 1}), voxel), UsageError);
    EXPECT_THROW(sink->write({}, Box3::of({1, 1, 2}), voxel), UsageError);
}

TEST_F(Formats, IdentityFollowsTheFileAndTheOptions) {
    const fs::path path = folder() / "out.tif";
    writeInTiles(path, randomVolume(stack));
    const std::string identity = openSource(path)->identity();
    EXPECT_EQ(openSource(path)->identity(), identity);
    EXPECT_NE(openSource(path, {.axes = "TYX"})->identity(), identity);
    EXPECT_NE(openSource(path, {.spacing = Spacing{1, 1, 1}})->identity(), identity);
    fs::last_write_time(path, fs::last_write_time(path) + std::chrono::seconds(2));
    EXPECT_NE(openSource(path)->identity(), identity);
}

TEST_F(Formats, CompressedPagesAreReadInAnyOrder) {
    Volume written = randomVolume(VolumeInfo::of({.space = {40, 21, 19}}, DType::UInt16));
    const fs::path path = folder() / "in.tif";
    for (const int compression : {COMPRESSION_LZW, COMPRESSION_PACKBITS, COMPRESSION_ADOBE_DEFLATE}) {
        TIFF* tiff = TIFFOpen(path.string().c_str(), "w");
        for (std::size_t z = 0; z < 40; ++z) {
            TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, 19);
            TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, 21);
            TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 16);
            TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, static_cast<int>(1 + z % 9));
            TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression);
            for (std::uint32_t y = 0; y < 21; ++y) {
                ASSERT_EQ(TIFFWriteScanline(tiff, &written.voxels<std::uint16_t>()[(z * 21 + y) * 19], y, 0),
                          1);
            }
            TIFFWriteDirectory(tiff);
        }
        TIFFClose(tiff);
        EXPECT_TRUE(sameVoxels(readInTiles(path), written)) << compression;
    }
}

TEST_F(Formats, NarrowBoxesOfWideRows) {
    const Volume written = randomVolume(VolumeInfo::of({.space = {1, 40, 9000}}, DType::UInt16));
    const fs::path path = folder() / "out.tif";
    writeInTiles(path, written);
    // The first width reads row by row, the second over the gaps in several batches.
    for (const std::int64_t width : {100, 8000}) {
        EXPECT_TRUE(sameVoxels(readInTiles(path, {1, 40, width}), written));
    }
}

#ifdef __GLIBC__
// The command line never sets a locale, but Qt does.
TEST_F(Formats, IgnoreADecimalCommaLocale) {
    const std::string command = "localedef -i de_DE -f ISO-8859-1 '" + (folder() / "de_DE").string() + "'";
    setenv("LOCPATH", folder().c_str(), 1);
    if (std::system(command.c_str()) != 0 || std::setlocale(LC_ALL, "de_DE") == nullptr) {
        GTEST_SKIP() << "localedef cannot make a German locale";
    }
    for (const FileFormat& format : writableFormats()) {
        expectRoundTrip(format, stack);
    }
    EXPECT_STREQ(std::localeconv()->decimal_point, ",");
    std::setlocale(LC_ALL, "C");
    for (const FileFormat& format : writableFormats()) {
        EXPECT_EQ(openSource(folder() / ("out" + format.extensions.front()))->info().spacing, stack.spacing);
    }
}
#endif

}  // namespace
}  // namespace voxkiln
