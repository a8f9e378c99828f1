// ITK's NRRD reader.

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

#include <itkNrrdImageIO.h>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/file_source.h"
#include "core/formats/nrrd/itk_calls.h"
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

/// Runs `work`, and turns ITK's failures into a FileError of one line that starts with `failure`.
void withImageIo(const fs::path& path, const std::string& failure,
                 const std::function<void(itk::ImageIOBase&)>& work) {
    try {
        const itk::ImageIOBase::Pointer io = itk::NrrdImageIO::New().GetPointer();
        io->SetFileName(pathToUtf8(path));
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

std::string describeNrrd(const JsonValue& question) {
    const fs::path path = question.at("file");
    ArrayHeader header;
    const std::string failure =
        cannotRead(path, "its header is cut short, damaged or of another format").what();
    withImageIo(question.at("read"), failure, [&](itk::ImageIOBase& io) {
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
        for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis) {
            header.sizes.push_back(static_cast<std::int64_t>(io.GetDimensions(axis)));
        }
    });
    return parserAnswer(header);
}

std::string decodeNrrd(const JsonValue& question) {
    const fs::path path = question.at("file");
    std::string out(question.at("bytes").get<std::size_t>(), 0);
    const std::string failure = cannotRead(path, "its data is cut short or damaged").what();
    withImageIo(question.at("read"), failure, [&](itk::ImageIOBase& io) {
        io.ReadImageInformation();
        if (static_cast<std::size_t>(io.GetImageSizeInBytes()) != out.size()) {
            throw changedWhileOpen(path);
        }
        selectWholeImage(io);
        io.Read(out.data());
    });
    return out;
}

}  // namespace

ParserServices nrrdServices() {
    return {{kDescribeNrrd, describeNrrd}, {kDecodeNrrd, decodeNrrd}};
}

}  // namespace voxkiln
