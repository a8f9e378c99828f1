#include "core/formats/formats.h"
#include "core/formats/stack_note.h"
#include "core/formats/units.h"
#include "tests/io/support.h"

// Place, time, content, optics and the recorded region: in our note, in our exports, and under corrections.

namespace voxkiln {
namespace {

VolumeInfo describedStack(const Shape& shape) {
    VolumeInfo info = VolumeInfo::of(shape, DType::UInt16, {2, 0.5, 0.25});
    info.world = World::at({-30.5, 1200, 0}, {{{-1, 0, 0}, {0, 0.6, -0.8}, {0, 0.8, 0.6}}});
    info.timing = {.interval = 2.5};
    for (std::int64_t t = 0; t < shape.t; ++t) {
        info.timing.stamps.push_back(10 + 2.5 * static_cast<double>(t) + (t % 2 == 1 ? 0.125 : 0));
    }
    std::vector<Content> content(shape.c);
    std::vector<Optics> optics(shape.c, {Modality::Confocal, 1.4, 1.518, 0.488, 0.52, 1.5, 12});
    content.back() = Content::Mask;
    optics.back().emission = 0.61;
    info.content = PerChannel(content);
    info.optics = PerChannel(optics);
    info.recorded = Recorded().within(Box3::at({1, 1, 1}, {2, 2, 2}));
    info.recorded.parts.push_back({{{0.5, -1, 0, 2}}, Range{0, 1}, Range{0, 1}});
    return info;
}

void expectSameDescription(const VolumeInfo& actual, const VolumeInfo& expected) {
    EXPECT_TRUE(isSamePlace(actual.toWorld(), expected.toWorld()));
    EXPECT_EQ(actual.isPlacedWithoutUnit, expected.isPlacedWithoutUnit);
    EXPECT_EQ(actual.spacing, expected.spacing);
    EXPECT_EQ(actual.timing, expected.timing);
    EXPECT_EQ(actual.content, expected.content);
    EXPECT_EQ(actual.optics, expected.optics);
    EXPECT_EQ(actual.recorded, expected.recorded);
}

class StackNote : public testing::Test {
protected:
    VolumeInfo applied(const std::string& text) const {
        FileContents contents = stated;
        applyStackNote(text, contents);
        return contents.describe();
    }

    const VolumeInfo info = describedStack({3, 2, {4, 5, 6}});
    const std::string note = formatStackNote(info);
    FileContents stated{.shape = info.shape, .dtype = info.dtype, .spacing = info.spacing};
};

TEST_F(StackNote, IsEmptyForAPlainStack) {
    EXPECT_EQ(formatStackNote(stated.describe()), "");
    EXPECT_EQ(formatStackNote(VolumeInfo::of({}, DType::Complex64)), "");
}

TEST_F(StackNote, IsOneLineThatBringsAllBack) {
    EXPECT_TRUE(std::ranges::all_of(note, [](char letter) { return letter >= ' ' && letter <= '~'; }));
    expectSameDescription(applied(note), info);
}

TEST_F(StackNote, CompletesAnOriginWithItsDirection) {
    stated.world = World::at({-30.5, 1200, 0});
    stated.timing.interval = 2.5;
    expectSameDescription(applied(note), info);
}

TEST_F(StackNote, YieldsToTheStandardFields) {
    stated.world = World::at({1, 2, 3});
    stated.timing.interval = 7;
    stated.optics = Optics{.na = 0.8};
    const VolumeInfo read = applied(note);
    EXPECT_EQ(read.world, stated.world);
    EXPECT_EQ(read.timing, stated.timing);
    EXPECT_EQ(read.optics[1].na, 0.8);
    EXPECT_EQ(read.optics[1].emission, 0.61);
}

TEST_F(StackNote, IsIgnoredOnceTheStackWasCroppedOrScaled) {
    stated.shape.space[kX] = 5;
    EXPECT_EQ(applied(note), stated.describe());
    stated.shape = info.shape;
    stated.spacing[kY] = 0.51;
    EXPECT_EQ(applied(note), stated.describe());
}

TEST_F(StackNote, CallsNoStackAMaskThatBecameFractions) {
    stated.dtype = DType::Float32;
    EXPECT_EQ(applied(note).content[1], Content::Intensity);
    EXPECT_EQ(applied(note).optics[1].significantBits, std::nullopt);
}

TEST_F(StackNote, IsIgnoredAsAWholeIfDamaged) {
    for (const auto& [old, damaged] : std::vector<std::pair<std::string, std::string>>{
             {R"("version":1)", R"("version":2)"},
             {R"("mask")", R"("soup")"},
             {R"("mask")", R"("mask","mask")"},
             {R"("na":1.4)", R"("na":-1)"},
             {R"("significant_bits":12)", R"("significant_bits":1e14)"},
             {"[[-2.0,", "[[0,"},
             {"[[-2.0,", "[[1e300,"},
             {"[10.0,", "[99,"},
             {"[10.0,", "["},
             {R"("t":[0,1])", R"("t":[0,1e30])"},
             {"{", "{" + std::string(kLargestStackNote, ' ')}}) {
        std::string text = note;
        EXPECT_EQ(applied(text.replace(text.find(old), old.size(), damaged)), stated.describe()) << old;
    }
    for (std::size_t length = 0; length < note.size(); length += 7) {
        EXPECT_EQ(applied(note.substr(0, length)), stated.describe());
    }
}

TEST_F(StackNote, LeavesOutStampsThatWouldPassItsLimit) {
    VolumeInfo endless = describedStack({600'000, 1, {1, 1, 1}});
    std::ranges::for_each(endless.timing.stamps, [](double& stamp) { stamp /= 7; });
    stated.shape = endless.shape;
    const VolumeInfo read = applied(formatStackNote(endless));
    EXPECT_TRUE(read.timing.stamps.empty());
    EXPECT_EQ(read.timing.interval, 2.5);
    EXPECT_EQ(read.recorded, endless.recorded);
}

class Description : public FolderTest {
protected:
    std::filesystem::path written(const std::string& extension, const VolumeInfo& info) const {
        std::filesystem::path path = folder() / ("out" + extension);
        const std::unique_ptr<FileSink> sink = formatToWrite(path).create(path, info);
        const std::vector<std::byte> frame(product(info.shape.space) * byteSize(info.dtype));
        for (std::int64_t number = 0; number < info.shape.t * info.shape.c; ++number) {
            sink->write(Box::of(info.shape).frame(number), Box3::of(info.shape.space), frame);
        }
        sink->finish("{}");
        return path;
    }
};

TEST_F(Description, ComesBackFromEveryFormat) {
    for (const FileFormat& format : writableFormats()) {
        SCOPED_TRACE(format.name);
        for (const Shape& shape : {Shape{1, 1, {4, 5, 6}}, Shape{1, 1, {1, 5, 6}}, Shape{3, 2, {4, 5, 6}}}) {
            if (format.name == "MRC" && shape.t > 1) {
                continue;
            }
            VolumeInfo info = describedStack(shape);
            expectSameDescription(openSource(written(format.extensions.front(), info))->info(), info);
            info.spacing = {};
            info.isPlacedWithoutUnit = true;
            expectSameDescription(openSource(written(format.extensions.front(), info))->info(), info);
            for (const Spacing& spacing :
                 {Spacing{}, Spacing{2, 0.5, 0.25}, Spacing{std::nullopt, 0.5, 0.5}}) {
                const VolumeInfo plain = VolumeInfo::of(shape, DType::UInt16, spacing);
                const VolumeInfo read = openSource(written(format.extensions.front(), plain))->info();
                expectSameDescription(read, plain);
                EXPECT_FALSE(read.hasPlace());
            }
        }
    }
}

TEST_F(Description, RenamedAxesDropWhatNoLongerHolds) {
    const VolumeInfo info = describedStack({3, 2, {4, 5, 6}});
    const std::filesystem::path path = written(".ome.tif", info);
    const std::string own = openSource(path)->origin().axes;
    const auto traded = [&](char a, char b) {
        std::string axes = own;
        std::swap(axes[own.find(a)], axes[own.find(b)]);
        return openSource(path, {.axes = axes})->info();
    };
    expectSameDescription(traded('T', 'T'), info);

    const VolumeInfo depthAsTime = traded('T', 'Z');
    EXPECT_FALSE(depthAsTime.timing.isKnown());
    EXPECT_EQ(depthAsTime.spacing, (Spacing{std::nullopt, 0.5, 0.25}));
    EXPECT_EQ(depthAsTime.optics, info.optics);
    EXPECT_EQ(depthAsTime.origin(), info.origin());
    EXPECT_TRUE(depthAsTime.recorded.isAll());

    const VolumeInfo depthAsChannels = traded('C', 'Z');
    EXPECT_EQ(depthAsChannels.timing, info.timing);
    EXPECT_EQ(depthAsChannels.content, PerChannel(Content::Intensity));
    EXPECT_EQ(depthAsChannels.optics, PerChannel(Optics{Modality::Confocal, 1.4, 1.518, {}, {}, {}, 12}));
}

TEST_F(Description, PagesWithTimesGiveEachStackThatOfItsFirst) {
    VolumeInfo info = describedStack({6, 1, {1, 5, 6}});
    const OpenOptions options{.pages = "T=2,Z=3"};
    EXPECT_EQ(openSource(written(".ome.tif", info), options)->info().timing.stamps,
              (std::vector{10.0, 17.625}));
    info.timing.stamps.clear();
    EXPECT_EQ(openSource(written(".ome.tif", info), options)->info().timing.interval, 7.5);
    EXPECT_EQ(openSource(written(".ome.tif", info), {.pages = "Z=3,T=2"})->info().timing.interval, 2.5);
}

TEST(Properties, TakeTheTextThatTheyGive) {
    const VolumeInfo info = describedStack({3, 2, {4, 5, 6}});
    VolumeInfo plain = VolumeInfo::of(info.shape, info.dtype, info.spacing);
    Properties shown;
    Properties cleared;
    for (const Property& property : stackProperties()) {
        shown[property.name] = propertyText(info, property.name);
        cleared[property.name] = kUnknownProperty;
    }
    EXPECT_EQ(shown["emission"], "520nm, 610nm");
    EXPECT_EQ(propertyText(info, "content@1"), "mask");
    EXPECT_EQ(withProperties(info, cleared), plain);
    plain.recorded = info.recorded;
    VolumeInfo expected = info;
    expected.timing.stamps.clear();
    expectSameDescription(withProperties(plain, shown), expected);
}

// From the SI brochure, and the definitions of the inch and the astronomical unit.
TEST(Units, AreThoseOfOmeAndNgff) {
    for (const auto& [unit, metres] : std::vector<std::pair<std::string, double>>{
             {"Ym", 1e24},         {"ym", 1e-24},        {"Mm", 1e6},
             {"mm", 1e-3},         {"MM", 1e-3},         {"Pm", 1e15},
             {"pm", 1e-12},        {"dam", 10},          {"dm", 0.1},
             {"\u00B5m", 1e-6},    {"\u00C5", 1e-10},    {"thou", 2.54e-5},
             {"li", 0.0254 / 12},  {"pt", 0.0254 / 72},  {"foot", 0.3048},
             {"mile", 1609.344},   {"ua", 149597870700}, {"ly", 299792458.0 * 365.25 * 86400},
             {"attometer", 1e-18}, {"Kilometres", 1e3},  {"Microns", 1e-6},
             {"zettameter", 1e21}}) {
        EXPECT_DOUBLE_EQ(micrometresPer(unit).value_or(0), metres * 1e6) << unit;
    }
    for (const char* unit : {"", "pixel", "reference frame", "s", "micro"}) {
        EXPECT_EQ(micrometresPer(unit), std::nullopt) << unit;
    }
    for (const auto& [unit, seconds] : std::vector<std::pair<std::string, double>>{{"s", 1},
                                                                                   {"ms", 1e-3},
                                                                                   {"Ms", 1e6},
                                                                                   {"msec", 1e-3},
                                                                                   {"min", 60},
                                                                                   {"h", 3600},
                                                                                   {"d", 86400},
                                                                                   {"nanosecond", 1e-9}}) {
        EXPECT_EQ(toSeconds(1, unit), seconds) << unit;
    }
    EXPECT_EQ(toSeconds(1, "m"), std::nullopt);
    EXPECT_EQ(positionInMicrometres(-380, "nm"), -0.38);
    EXPECT_EQ(positionInMicrometres(0, "m"), 0);
    EXPECT_EQ(positionInMicrometres(1e300, "um"), std::nullopt);
}

}  // namespace
}  // namespace voxkiln
