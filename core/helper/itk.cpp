// ITK's readers.

// Debian's ITK knows only the compiler that built it, and would turn away clang and clang-tidy.
#if defined(__clang__) && __has_include(<itk_compiler_detection.h>)
#pragma push_macro("__clang__")
#pragma push_macro("__GNUC__")
#undef __clang__
#undef __GNUC__
#define __GNUC__ 12
#include <itk_compiler_detection.h>
#pragma pop_macro("__GNUC__")
#pragma pop_macro("__clang__")
#endif

#include <itkBMPImageIO.h>
#include <itkGDCMImageIO.h>
#include <itkJPEGImageIO.h>
#include <itkMetaDataObject.h>
#include <itkNrrdImageIO.h>
#include <itkPNGImageIO.h>
#include <itkVTKImageIO.h>
#include <utility>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/array/itk_calls.h"
#include "core/formats/file_source.h"
#include "core/formats/records.h"
#include "core/helper/services.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;
using Component = itk::IOComponentEnum;

constexpr std::array<std::pair<Component, DType>, 12> kTypes{
    {{Component::UCHAR, DType::UInt8},
     {Component::CHAR, DType::Int8},
     {Component::USHORT, DType::UInt16},
     {Component::SHORT, DType::Int16},
     {Component::UINT, DType::UInt32},
     {Component::INT, DType::Int32},
     {Component::FLOAT, DType::Float32},
     {Component::DOUBLE, DType::Float64},
     {Component::ULONGLONG, DType::UInt64},
     {Component::LONGLONG, DType::Int64},
     {Component::ULONG, sizeof(long) == 8 ? DType::UInt64 : DType::UInt32},
     {Component::LONG, sizeof(long) == 8 ? DType::Int64 : DType::Int32}}};

/// The last line of ITK's message is the cause, after the name of the class or function that met it.
std::string causeOf(const itk::ExceptionObject& error) {
    const std::string line = split(trim(error.GetDescription()), '\n').back();
    const std::size_t end = line.starts_with("[nrrd]") ? line.find(": ") : line.find("): ");
    return end == std::string::npos ? line : line.substr(line.find(' ', end) + 1);
}

itk::ImageIOBase::Pointer newImageIo(ItkReader reader) {
    switch (reader) {
        case ItkReader::Png: return itk::PNGImageIO::New().GetPointer();
        case ItkReader::Jpeg: return itk::JPEGImageIO::New().GetPointer();
        case ItkReader::Bmp: return itk::BMPImageIO::New().GetPointer();
        case ItkReader::Dicom: return itk::GDCMImageIO::New().GetPointer();

        case ItkReader::Vtk: return itk::VTKImageIO::New().GetPointer();
        case ItkReader::Nrrd: break;
    }
    return itk::NrrdImageIO::New().GetPointer();
}

/// These readers make up what a file lacks, with no more than a warning.
bool isCutShort(ItkReader reader, const fs::path& path, const itk::ImageIOBase& io) {
    const RecordFile file(path);
    if (reader == ItkReader::Bmp) {
        return decodeNumber<std::uint32_t>(file.read(2, 4), std::endian::little) > file.size();
    }
    if (reader == ItkReader::Nrrd || reader == ItkReader::Png) {
        return false;
    }
    const std::vector<std::byte> all = file.read(0, file.size());
    const std::string_view text = asCharacters(all);
    if (reader == ItkReader::Vtk) {
        const std::string_view numbers = text.substr(
            std::min<std::size_t>(static_cast<const itk::VTKImageIO&>(io).GetHeaderSize(), text.size()));
        auto startsWord = [last = ' '](char letter) mutable {
            return std::exchange(last, letter) <= ' ' && letter > ' ';
        };
        return std::cmp_less(std::ranges::count_if(numbers, std::ref(startsWord)),
                             io.GetImageSizeInComponents());
    }
    if (reader == ItkReader::Jpeg) {
        return text.find("\xFF\xD9", text.rfind("\xFF\xDA")) == std::string_view::npos;
    }
    // The element of the pixels: its tag, perhaps a type, and a length that may be left open.
    using namespace std::string_view_literals;
    const std::size_t at = text.find("\xE0\x7F\x10\x00"sv);
    const std::size_t start = at + (text.substr(std::min(at + 4, text.size())).starts_with('O') ? 12 : 8);
    if (at == std::string_view::npos || start > text.size()) {
        return at != std::string_view::npos;
    }
    const auto length = decodeNumber<std::uint32_t>(std::span(all).subspan(start - 4), std::endian::little);
    return length == UINT32_MAX ? text.find("\xFE\xFF\xDD\xE0"sv, start) == std::string_view::npos
                                : length >= io.GetImageSizeInComponents() && length > text.size() - start;
}

/// Runs `work`, and turns ITK's failures into a FileError of one line that starts with `failure`.
void withImageIo(const JsonValue& question, const std::string& failure,
                 const std::function<void(itk::ImageIOBase&)>& work) {
    try {
        const itk::ImageIOBase::Pointer io = newImageIo(question.at("reader"));
        io->SetFileName(pathToUtf8(question.at("read")));
        io->SetExpandRGBPalette(false);  // the stored numbers may be labels
        work(*io);
    } catch (const itk::ExceptionObject& error) {
        throw FileError(failure + ": " + quote(causeOf(error)));
    }
}

void selectWholeImage(itk::ImageIOBase& io) {
    itk::ImageIORegion region(io.GetNumberOfDimensions());
    for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis) {
        region.SetSize(axis, io.GetDimensions(axis));
    }
    io.SetIORegion(region);
}

void addItkGeometry(ItkReader reader, itk::ImageIOBase& io, ItkImage& image) {
    for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis) {
        image.header.sizes.push_back(static_cast<std::int64_t>(io.GetDimensions(axis)));
        image.steps.push_back(io.GetSpacing(axis));
        image.origin.push_back(io.GetOrigin(axis));
        image.directions.push_back(io.GetDirection(axis));
    }
    for (const char* tag : kDicomTags) {
        if (std::string value; itk::ExposeMetaData(io.GetMetaDataDictionary(), tag, value)) {
            image.tags[tag] = validUtf8(trim(value.substr(0, value.find('\0'))));
        }
    }
    if (reader == ItkReader::Vtk && io.GetFileType() != itk::IOFileEnum::ASCII &&
        io.GetPixelType() != itk::IOPixelEnum::SYMMETRICSECONDRANKTENSOR) {
        image.plainOffset = static_cast<itk::VTKImageIO&>(io).GetHeaderSize();
        image.header.byteOrder = std::endian::big;
    }
}

std::string describeWithItk(const JsonValue& question) {
    const fs::path path = question.at("file");
    ItkImage image;
    ArrayHeader& header = image.header;
    const std::string failure =
        cannotRead(path, "its header is cut short, damaged or of another format").what();
    withImageIo(question, failure, [&](itk::ImageIOBase& io) {
        io.ReadImageInformation();
        const auto type =
            std::ranges::find(kTypes, io.GetComponentType(), &std::pair<Component, DType>::first);
        const bool complex = io.GetPixelType() == itk::IOPixelEnum::COMPLEX;
        if (type == kTypes.end() || (complex && type->second != DType::Float32)) {
            const std::string name = (complex ? "complex " : "") +
                                     itk::ImageIOBase::GetComponentTypeAsString(io.GetComponentType());
            throw cannotRead(path,
                             "Voxkiln has no voxel type " + quote(name) + "; save it with 8, 16 or 32 bits");
        }
        header.dtype = complex ? DType::Complex64 : type->second;
        header.components = complex ? 1 : io.GetNumberOfComponents();
        header.byteOrder =
            io.GetByteOrder() == itk::IOByteOrderEnum::BigEndian ? std::endian::big : std::endian::little;
        addItkGeometry(question.at("reader"), io, image);
    });
    return parserAnswer(image);
}

std::string decodeWithItk(const JsonValue& question) {
    const fs::path path = question.at("file");
    std::string out(question.at("bytes").get<std::size_t>(), 0);
    const std::string failure = cannotRead(path, "its data is cut short or damaged").what();
    withImageIo(question, failure, [&](itk::ImageIOBase& io) {
        io.ReadImageInformation();
        if (static_cast<std::size_t>(io.GetImageSizeInBytes()) != out.size()) {
            throw changedWhileOpen(path);
        }
        if (isCutShort(question.at("reader"), question.at("read"), io)) {
            throw FileError(failure);
        }
        selectWholeImage(io);
        io.Read(out.data());
    });
    return out;
}

}  // namespace

ParserServices itkServices() {
    return {{kDescribeWithItk, describeWithItk}, {kDecodeWithItk, decodeWithItk}};
}

}  // namespace voxkiln
