#include "tests/fuzz/targets.h"

#include <algorithm>
#include <fstream>
#include <map>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/open.h"
#include "core/ops/engine/formula.h"
#include "core/pipeline/pipeline_json.h"
#include "core/session/project.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// A folder that holds the files of one input and nothing else.
class InputFolder {
public:
    InputFolder() { fs::create_directory(name_.path()); }
    ~InputFolder() {
        std::error_code ignored;
        fs::remove_all(name_.path(), ignored);
    }
    InputFolder(const InputFolder&) = delete;
    InputFolder& operator=(const InputFolder&) = delete;

    fs::path operator/(const std::string& name) const { return name_.path() / name; }

    fs::path write(const std::string& name, std::string_view bytes) const {
        std::error_code ignored;
        fs::create_directories((*this / name).parent_path(), ignored);
        std::ofstream(*this / name, std::ios::binary) << bytes;
        return *this / name;
    }

private:
    TemporaryFile name_{fs::temp_directory_path(), "-fuzz"};
};

void requireThat(bool holds, const char* promise) {
    if (!holds) {
        throw std::logic_error(promise);
    }
}

void readCorners(const Source& source) {
    constexpr std::int64_t kSide = 12;
    const std::vector<Shape> levels = source.levels();
    for (int level = 0; level < std::ssize(levels); ++level) {
        const Shape& shape = levels[level];
        Index3 size{};
        Index3 far{};
        for (const Axis axis : kAxes) {
            size[axis] = std::min(shape.space[axis], axis == kZ ? 2 : kSide);
            far[axis] = shape.space[axis] - size[axis];
        }
        std::vector<std::byte> voxels(product(size) * byteSize(source.info().dtype));
        source.read(Box::in({}, Box3::of(size)), voxels, level);
        source.read(Box::in({shape.t - 1, shape.c - 1}, Box3::at(far, size)), voxels, level);
    }
}

void readStack(const fs::path& path) {
    const std::shared_ptr<const Source> source = openSource(path);
    readCorners(*source);
    if (const std::size_t series = source->origin().seriesNames.size(); series > 1) {
        readCorners(*openSource(path, {.series = static_cast<int>(series) - 1}));
    }
}

void readFile(const std::string& name, std::string_view input) {
    readStack(InputFolder().write(name, input));
}

/// Each file follows a line "=== NAME". Returns the first.
fs::path unpackFiles(std::string_view input, const InputFolder& folder, const std::string& prefix) {
    constexpr std::string_view kMark = "\n=== ";
    fs::path first;
    for (std::size_t at = input.find(kMark); at != std::string_view::npos;) {
        input.remove_prefix(at + kMark.size());
        at = input.find(kMark);
        const std::string_view entry = input.substr(0, at);
        const std::string name(entry.substr(0, entry.find('\n')));
        const bool staysInside =
            name.find("..") == std::string::npos &&
            std::ranges::all_of(name, [](char letter) { return letter > ' ' && letter != '\\'; });
        if (staysInside && name.size() < entry.size()) {
            const fs::path file = folder.write(prefix + name, entry.substr(name.size() + 1));
            first = first.empty() ? file : first;
        }
    }
    return first;
}

/// For the formats of several files: XLEF, OIF, ICS 1, MetaMorph ND, NDTiff, BigDataViewer and Analyze.
void readFirstOfFiles(std::string_view input) {
    readStack(unpackFiles(input, InputFolder(), "set/"));
}

/// For plates and DICOM series.
void readFolder(std::string_view input) {
    const InputFolder folder;
    unpackFiles(input, folder, "set/");
    readStack(folder / "set");
}

void readStore(std::string_view input) {
    const InputFolder folder;
    unpackFiles(input, folder, "a.zarr/");
    readStack(folder / "a.zarr");
}

const Registry& operations() {
    static const Registry kRegistry = Registry::builtIn();
    return kRegistry;
}

/// What has been read must survive being saved.
void requireRoundTrip(const Pipeline& pipeline) {
    try {
        const std::string saved = pipelineToJson(operations(), pipeline);
        requireThat(pipelineToJson(operations(), pipelineFromJson(operations(), saved)) == saved,
                    "a saved pipeline reads back the same");
    } catch (const Error& error) {
        throw std::logic_error(std::string("a saved pipeline is refused: ") + error.what());
    }
}

void readPipeline(std::string_view input) {
    requireRoundTrip(loadPipeline(operations(), InputFolder().write("a.json", input)));
}

void readProject(std::string_view input) {
    requireRoundTrip(loadProject(operations(), InputFolder().write("a.voxkiln", input)).pipeline);
}

void readStep(std::string_view input) {
    requireRoundTrip({{parseStep(operations(), validUtf8(input))}});
}

void readFormula(std::string_view input) {
    const std::string code = Formula::parse(input, {"a", "b", "x", "y", "z"}).openclFunction("f");
    const auto isOurs = [](char letter) {
        return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') ||
               std::string_view("INLE_ ()[]{}*,;=\n").find(letter) != std::string_view::npos;
    };
    requireThat(std::ranges::all_of(code, isOurs), "a kernel holds none of the formula's text");
}

template <auto use>
bool accepts(std::string_view input) {
    try {
        use(input);
        return true;
    } catch (const Error& error) {
        requireThat(*error.what() != '\0', "an error has a message");
        return false;
    }
}

template <char... extension>
void readFileAs(std::string_view input) {
    readFile({'a', '.', extension...}, input);
}

/// NRRD, MetaImage, NIfTI, MRC and VTK, which their first bytes tell apart.
void readHeaderAndArray(std::string_view input) {
    readFile(input.starts_with("\x1F\x8B") ? "a.nii.gz" : "a.mha", input);
}

}  // namespace

FuzzTarget fuzzTargetNamed(const std::string& name) {
    const std::map<std::string, FuzzTarget> targets{{"tiff", accepts<readFileAs<'t', 'i', 'f'>>},
                                                    {"czi", accepts<readFileAs<'c', 'z', 'i'>>},
                                                    {"nd2", accepts<readFileAs<'n', 'd', '2'>>},
                                                    {"hdf5", accepts<readFileAs<'h', '5'>>},
                                                    {"leica", accepts<readFileAs<'l', 'i', 'f'>>},
                                                    {"oib", accepts<readFileAs<'o', 'i', 'b'>>},
                                                    {"deltavision", accepts<readFileAs<'d', 'v'>>},
                                                    {"ics", accepts<readFileAs<'i', 'c', 's'>>},
                                                    {"pic", accepts<readFileAs<'p', 'i', 'c'>>},
                                                    {"zip", accepts<readFileAs<'z', 'i', 'p'>>},
                                                    {"files", accepts<readFirstOfFiles>},
                                                    {"folder", accepts<readFolder>},
                                                    {"zarr", accepts<readStore>},
                                                    {"array", accepts<readHeaderAndArray>},
                                                    {"step", accepts<readStep>},
                                                    {"pipeline", accepts<readPipeline>},
                                                    {"project", accepts<readProject>},
                                                    {"expression", accepts<readFormula>}};
    std::vector<std::string> names;
    for (const auto& [known, target] : targets) {
        if (known == name) {
            return target;
        }
        names.push_back(known);
    }
    throw UsageError("unknown target " + quote(name) + "; " + suggest(name, names));
}

}  // namespace voxkiln
