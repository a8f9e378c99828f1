#include <algorithm>

#include "core/base/text.h"
#include "core/formats/companions.h"
#include "core/formats/limits.h"
#include "core/formats/tiff/ome_acquisition.h"
#include "core/formats/tiff/ome_files.h"
#include "core/formats/tiff/ome_modulo.h"
#include "core/formats/tiff/tiff.h"

namespace voxkiln {
namespace {

/// Reads one Image element.
class OmeImage {
public:
    using Element = OmeDocument::Element;

    OmeImage(const OmeDocument& document, const Element& image)
        : document_(document),
          image_(image),
          pixels_(OmeDocument::child(image, "Pixels")),
          blocks_(OmeDocument::children(pixels_, "TiffData")) {}

    OmeModulo modulo() const { return {document_, image_}; }
    bool namesPages() const { return !blocks_.empty(); }
    bool liesInOpened(OmeFiles& files) const {
        return std::ranges::any_of(blocks_, [&](const Element& data) { return files.isOpened(data); });
    }

    /// Micro-Manager names the stage position, and gives every image the name of its file.
    std::string name() const {
        const std::string label = OmeDocument::child(image_, "StageLabel").attribute("Name").value();
        const std::string own = image_.attribute("Name").value();
        return own.find(label) != std::string::npos ? own : own.empty() ? label : own + " " + label;
    }

    TiffStack stack(OmeFiles& files) const {
        // Without any, the defaults hold: every page, in order.
        const std::vector<Element> blocks = namesPages() ? blocks_ : std::vector<Element>(1);
        TiffStack stack{.partOfSet = files.several()};
        const std::vector<TiffPage>& some = files.pagesOf(blocks.front(), stack);
        const std::int64_t first = std::min(document_.count(blocks.front(), "IFD", 0), std::ssize(some) - 1);
        const PageFormat& format = some[first].format;
        stack.grid = grid(format.samples);
        // A plane that the files lack stays an empty, incomplete page.
        stack.pages.resize(stack.grid.count());
        const PageGrid origin = firstIndices(stack.grid);
        std::int64_t placed = 0;
        std::vector<bool> isListed(stack.pages.size());
        for (const Element& data : blocks) {
            placed += place(data, files.pagesOf(data, stack), origin, stack, isListed);
            if (placed > 4 * kMostTiffPages) {
                throw cannotRead(document_.path(), "its OME metadata places the same planes over and over");
            }
        }
        // Microscopes list their planes one by one as they take them.
        if (blocks.size() > 1 && std::ranges::count(isListed, false) > 0) {
            std::map<Index3, TiffPage> taken;
            forEachVoxelOf(Box3::of({stack.grid.t, stack.grid.c, stack.grid.z}), [&](const Index3& plane) {
                if (const std::int64_t index = stack.grid.indexOf(plane[0], plane[1], plane[2]);
                    isListed[index]) {
                    taken[plane] = stack.pages[index];
                }
            });
            placeTakenPages(document_.path(), taken, stack);
        }
        if (const TiffPage& page = stack.pages.front();
            page.complete && (page.format.width != document_.count(pixels_, "SizeX", page.format.width) ||
                              page.format.height != document_.count(pixels_, "SizeY", page.format.height))) {
            stack.contents.notices.emplace_back(
                "The OME metadata gives another width or height than the planes have, so its voxel size may "
                "be wrong too.");
        }
        readOmeAcquisition(document_, image_, format.samples, stack);
        addChannels(stack.grid.c * format.samples, stack.contents);
        return stack;
    }

private:
    PageGrid grid(std::int64_t samples) const {
        const std::string order = pixels_.attribute("DimensionOrder").value();
        if (!order.starts_with("XY") || !std::ranges::is_permutation(order, std::string_view("XYZCT"))) {
            throw cannotRead(document_.path(), "its OME metadata has DimensionOrder=" + quote(order));
        }
        PageGrid pages{document_.count(pixels_, "SizeT", 1),
                       document_.count(pixels_, "SizeC", 1),
                       document_.count(pixels_, "SizeZ", 1),
                       {order[4], order[3], order[2]}};
        if (pages.c % samples == 0) {
            pages.c /= samples;
        }
        requireValidGrid(document_.path(), pages);
        return pages;
    }

    /// Some writers count from 1, against the schema.
    PageGrid firstIndices(PageGrid lengths) const {
        PageGrid origin;
        for (const char axis : {'T', 'C', 'Z'}) {
            std::vector<std::int64_t> firsts;
            for (const Element& data : blocks_) {
                firsts.push_back(document_.count(data, (std::string("First") + axis).c_str(), 0));
            }
            const bool fromOne = !firsts.empty() && std::ranges::min(firsts) == 1 &&
                                 std::ranges::max(firsts) == lengths.along(axis);
            origin.along(axis) = fromOne ? 1 : 0;
        }
        return origin;
    }

    /// Returns the number of pages.
    std::int64_t place(const Element& data, const std::vector<TiffPage>& pages, const PageGrid& origin,
                       TiffStack& stack, std::vector<bool>& isListed) const {
        const PageGrid& lengths = stack.grid;
        const std::int64_t t = document_.count(data, "FirstT", 0) - origin.t;
        const std::int64_t c = document_.count(data, "FirstC", 0) - origin.c;
        const std::int64_t z = document_.count(data, "FirstZ", 0) - origin.z;
        if (t >= lengths.t || c >= lengths.c || z >= lengths.z) {
            throw cannotRead(document_.path(), "its OME metadata places a plane outside the stack");
        }
        // NumPlanes is the name in schemas before 2010.
        const std::int64_t byDefault =
            document_.count(data, "NumPlanes", data.attribute("IFD").empty() ? lengths.count() : 1);
        const std::int64_t from = document_.count(data, "IFD", 0);
        const std::int64_t to = lengths.indexOf(t, c, z);
        const std::int64_t listed =
            std::min(document_.count(data, "PlaneCount", byDefault), lengths.count() - to);
        const std::int64_t count = std::min(listed, std::ssize(pages) - from);
        // An element that leaves its number open lists the pages that its file has, if there are others.
        std::fill_n(
            isListed.begin() + to,
            blocks_.size() > 1 && data.attribute("IFD").empty() && data.attribute("PlaneCount").empty()
                ? std::max<std::int64_t>(count, 0)
                : listed,
            true);
        if (count > 0) {
            std::copy_n(pages.begin() + from, count, stack.pages.begin() + to);
        }
        return count > 0 ? count : listed;
    }

    /// A Channel element stands for all the samples of a page.
    void addChannels(std::int64_t count, FileContents& contents) const {
        const std::vector<Element> channels = OmeDocument::children(pixels_, "Channel");
        if (channels.empty() || count > kMostChannels || count % std::ssize(channels) != 0) {
            return;
        }
        const std::int64_t samples = count / std::ssize(channels);
        for (std::int64_t c = 0; c < count; ++c) {
            const Element& channel = channels[c / samples];
            const std::string given = shortenedName(channel.attribute("Name").value());
            contents.channelNames.push_back(
                samples == 1 || given.empty() ? given : given + " " + std::to_string(c % samples + 1));
            const std::int64_t rgba = parseInteger(channel.attribute("Color").value()).value_or(0);
            const Colour colour{static_cast<std::uint8_t>(rgba >> 24), static_cast<std::uint8_t>(rgba >> 16),
                                static_cast<std::uint8_t>(rgba >> 8)};
            const bool oldDefault = rgba == INT32_MIN;
            contents.channelColours.push_back(
                samples > 1 || oldDefault || colour == Colour{} ? std::nullopt : std::optional(colour));
        }
    }

    const OmeDocument& document_;
    Element image_;
    Element pixels_;
    std::vector<Element> blocks_;
};

std::string omeComment(const OmeDocument& document, const char* space) {
    const OmeDocument::Element annotations = OmeDocument::child(document.root(), "StructuredAnnotations");
    return OmeDocument::child(annotations.find_child_by_attribute("Namespace", space), "Value").child_value();
}

TiffStack readOmeSeries(const OmeDocument& document, const TiffFile* opened, int series, Reach reach) {
    OmeFiles files(document, opened, reach);
    std::vector<OmeImage> images;
    // Those in the named file come first, so that opening the file of one stage position gives that position.
    for (const bool own : {true, false}) {
        for (const OmeDocument::Element& element : document.images()) {
            if (const OmeImage image(document, element); image.liesInOpened(files) == own) {
                images.push_back(image);
            }
        }
    }
    if (images.empty()) {
        throw cannotRead(document.path(), "its OME metadata describes no image");
    }
    std::vector<std::string> names;
    const OmeImage* chosen = &images.front();
    std::int64_t part = 0;
    for (const OmeImage& image : images) {
        if (std::ssize(names) <= series) {
            chosen = &image;
            part = series - std::ssize(names);
        }
        for (const std::string& word : image.modulo().seriesWords()) {
            names.push_back(word.empty() ? image.name() : shortenedName(image.name()) + word);
        }
        requireValidGrid(document.path(), {.z = std::ssize(names)});
    }
    requireSeries(opened != nullptr ? opened->path() : document.path(), series, names.size());
    if (images.size() > 1 && !chosen->namesPages()) {
        throw cannotRead(document.path(),
                         "its OME metadata names no pages for series " + std::to_string(series));
    }
    TiffStack stack = chosen->stack(files);
    chosen->modulo().unfold(part, stack);
    stack.contents.setSeries(std::move(names), series);
    stack.contents.provenance = omeComment(document, kOmeProvenanceNamespace);
    if (images.size() == 1) {  // else another program has added some, and the note may be any one's
        stack.note = omeComment(document, kOmeNoteNamespace);
    }
    if (std::ranges::find(stack.files, document.path()) == stack.files.end()) {
        stack.contents.companions = {document.path()};
    }
    return stack;
}

}  // namespace

std::optional<TiffStack> readOmeStack(const TiffFile& file, int series) {
    if (!OmeDocument::recognises(file.description())) {
        return std::nullopt;
    }
    const OmeDocument own(file.path(), file.description());
    if (!own.images().empty()) {
        return readOmeSeries(own, &file, series, file.reach());
    }
    const std::string name = OmeDocument::child(own.root(), "BinaryOnly").attribute("MetadataFile").value();
    if (name.empty()) {
        return std::nullopt;
    }
    const std::filesystem::path master = fileNamedBy(file.path(), name, file.reach());
    if (std::error_code ignored; std::filesystem::is_regular_file(master, ignored)) {
        return readOmeSeries(OmeDocument::load(master), &file, series, file.reach());
    }
    std::optional<TiffStack> stack = readMicroManagerStack(file, series);
    if (!stack) {
        stack = readPlainStack(file, series);
        stack->contents.notices.push_back("The file is one part of the data set described in " + quote(name) +
                                          ", which is missing, so only this part is read.");
    }
    return stack;
}

std::unique_ptr<FileSource> openOmeCompanion(const std::filesystem::path& path, const OpenOptions& options) {
    TiffStack stack = readOmeSeries(OmeDocument::load(path), nullptr, options.series, options.reach);
    requireReadable(path, stack);
    completeContents(stack);
    return openTiffStack(path, std::to_string(options.series), std::move(stack));
}

}  // namespace voxkiln
