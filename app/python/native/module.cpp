// voxkiln._core: what the package needs of the library. It exchanges arrays through the buffer protocol
// alone, so that one build serves every version of NumPy.

#include "app/python/native/descriptions.h"
#include "app/python/native/plain_data.h"
#include "core/base/missing_file.h"
#include "core/base/platform_lock.h"
#include "core/device/device_choice.h"
#include "core/device/memory_pool.h"
#include "core/jobs/provenance.h"
#include "core/pipeline/pipeline_json.h"
#include "core/pipeline/presets.h"
#include "core/volume/blank_source.h"

namespace voxkiln::python {
namespace {

/// pybind11 does not hold pointers to const.
struct SourceHandle {
    SourcePointer source;
};

using DevicePointer = std::shared_ptr<SharedDevice>;
using BoundPointer = std::shared_ptr<BoundPipeline>;

std::unique_ptr<Job> start(Job::Work work) {
    return std::make_unique<Job>(std::move(work));
}

/// The keys of the words in _errors.py.
const char* remedyKey(Remedy remedy) {
    switch (remedy) {
        case Remedy::None: break;
        case Remedy::SetVoxelSize: return "set_voxel_size";
        case Remedy::SetOptics: return "set_optics";
        case Remedy::NameAxes: return "name_axes";
        case Remedy::ChooseSeries: return "choose_series";
        case Remedy::AllowOutsideFiles: return "allow_outside_files";
        case Remedy::AllowGaps: return "allow_gaps";
        case Remedy::Overwrite: return "overwrite";
        case Remedy::RaiseMemory: return "raise_memory";
        case Remedy::ChooseDevice: return "choose_device";
        case Remedy::ResolveMeasurements: return "resolve_measurements";
    }
    return "";
}

void raiseInPython(const char* kind, const std::exception& error) {
    const Problem problem = Problem::of(error);
    const py::object raised =
        py::module_::import("voxkiln._errors")
            .attr(kind)
            .attr("_of")(validUtf8(problem.cause), remedyKey(problem.remedy), validUtf8(problem.alternative));
    PyErr_SetObject(py::type::handle_of(raised).ptr(), raised.ptr());
}

void translateError(std::exception_ptr thrown) {
    try {
        std::rethrow_exception(std::move(thrown));
    } catch (const UsageError& error) {
        raiseInPython("UsageError", error);
    } catch (const MissingFileError& error) {
        raiseInPython("MissingFile", error);
    } catch (const FileError& error) {
        raiseInPython("FileError", error);
    } catch (const std::filesystem::filesystem_error& error) {
        raiseInPython(error.code() == std::errc::no_such_file_or_directory ? "MissingFile" : "FileError",
                      error);
    } catch (const DeviceError& error) {
        raiseInPython("DeviceError", error);
    } catch (const OutOfMemory& error) {
        raiseInPython("OutOfMemory", error);
    } catch (const Error& error) {
        raiseInPython("Error", error);
    }
}

struct ValueConverter {
    py::object operator()(bool flag) const { return py::bool_(flag); }
    py::object operator()(const Volume& volume) const { return py::cast(volume); }
    py::object operator()(const ColumnTable& table) const { return columnList(table); }
    py::object operator()(const Pipeline& pipeline) const { return stepList(pipeline); }
    py::object operator()(const DeviceList& list) const { return py::cast(list); }
    py::object operator()(const SourcePointer& source) const { return py::cast(SourceHandle{source}); }
};

void defineJobs(py::module_& module) {
    py::class_<Job>(module, "Job")
        .def("wait", &Job::wait, py::call_guard<py::gil_scoped_release>())
        .def("cancel", &Job::cancel)
        .def("progress",
             [](const Job& job) {
                 const Progress progress = job.progress();
                 return py::make_tuple(validUtf8(progress.stage), progress.fraction);
             })
        .def("outcome", [](const Job& job) {
            return py::make_tuple(std::visit(ValueConverter(), job.outcome().value),
                                  textsOf(job.outcome().notices));
        });
    py::class_<Volume>(module, "Volume", py::buffer_protocol()).def_buffer([](Volume& volume) {
        return py::buffer_info(reinterpret_cast<std::uint8_t*>(volume.bytes().data()),
                               std::ssize(volume.bytes()));
    });
    py::class_<FileLock>(module, "FileLock")
        .def(py::init([](const std::string& path) {
            return std::make_unique<FileLock>(pathFromUtf8(path), FileLock::Mode::Exclusive);
        }))
        .def("held", &FileLock::held);
    // In a forked child, a destructor would wait for threads that were not copied.
    module.def("never_destroy", [](const py::object& object) { object.inc_ref(); });
}

py::dict deviceDict(const DeviceInfo& device) {
    return py::dict("number"_a = device.number, "name"_a = validUtf8(device.name),
                    "kind"_a = deviceKindName(device.kind), "driver"_a = validUtf8(device.driverVersion),
                    "memory_bytes"_a = device.memoryBytes,
                    "unusable_because"_a = validUtf8(device.unusableBecause));
}

py::tuple choose(const DeviceList& list, const std::optional<std::string>& number) {
    DeviceWishes wishes = DeviceWishes::fromSystem();
    wishes.option = number;
    // A damaged preferences file should not stand in the way of a stronger wish.
    if (!wishes.option && !wishes.environment) {
        wishes.preference = loadPreferences(preferencesPath()).device;
    }
    const DeviceChoice choice = chooseDevice(list, wishes);
    return py::make_tuple(choice.device.number, validUtf8(choice.notice));
}

void defineDevices(py::module_& module) {
    module.def("discover",
               [] { return start([](const JobControl&) { return Outcome{discoverDevices()}; }); });
    py::class_<DeviceList>(module, "DeviceList")
        .def("describe", [](const DeviceList& list) { return listOf(list.devices, deviceDict); })
        .def("choose", choose);
    py::class_<SharedDevice, DevicePointer>(module, "Device")
        .def(py::init(
            [](const DeviceList& list, std::size_t number, const std::optional<std::string>& memory) {
                return std::make_shared<SharedDevice>(list.devices.at(number), memory);
            }))
        .def("release_memory", [](const DevicePointer& device) {
            return start([device](const JobControl& control) {
                SharedDevice::Turn(*device, control).context().memory().trim();
                return Outcome{};
            });
        });
}

SourceHandle wrapArray(const py::buffer& array, const VolumeInfo& info, bool swapped) {
    const auto view = std::make_shared<py::buffer_info>(array.request());
    const std::vector<py::ssize_t>& lengths = view->shape;
    if (view->ndim != 5 || static_cast<std::size_t>(view->itemsize) != byteSize(info.dtype) ||
        shapeOf({lengths[0], lengths[1], lengths[2], lengths[3], lengths[4]}) != info.shape) {
        throw UsageError("the array no longer has the shape and type that its Stack was made for");
    }
    ArraySource::Strides strides{};
    std::ranges::copy(view->strides, strides.begin());
    return {std::make_shared<ArraySource>(
        info, std::shared_ptr<const std::byte>(view, static_cast<const std::byte*>(view->ptr)), strides,
        swapped)};
}

std::unique_ptr<Job> startReading(const SourceHandle& handle, const Five& begin, const Five& end, int level) {
    const Box box{{begin[0], end[0]},
                  {begin[1], end[1]},
                  {{{{begin[2], end[2]}, {begin[3], end[3]}, {begin[4], end[4]}}}}};
    return start(
        [=](const JobControl& control) { return Outcome{readBox(*handle.source, box, level, control)}; });
}

std::unique_ptr<Job> startOpening(const std::string& path, int series, const std::string& axes,
                                  const std::optional<Spacing>& spacing, bool allowOutsideFiles,
                                  bool allowGaps, const std::string& pages, const Properties& properties) {
    const OpenOptions options{.series = series,
                              .axes = axes,
                              .spacing = spacing,
                              .reach = allowOutsideFiles ? Reach::Anywhere : Reach::OwnFolder,
                              .allowGaps = allowGaps,
                              .pages = pages,
                              .properties = properties,
                              .mayFetch = true};
    return start([=](const JobControl&) {
        const SourcePointer source = openSource(pathFromUtf8(path), options);
        return Outcome{source, source->notices()};
    });
}

void defineSources(py::module_& module) {
    py::class_<SourceHandle>(module, "Source")
        .def("description", [](const SourceHandle& handle,
                               std::size_t level) { return describeLevel(*handle.source, level); })
        .def("level_count", [](const SourceHandle& handle) { return handle.source->levels().size(); })
        .def("remedy_for_guess",
             [](const SourceHandle& handle) { return remedyKey(handle.source->origin().ifGuessedWrong); })
        .def("series_names",
             [](const SourceHandle& handle) { return textsOf(handle.source->origin().seriesNames); })
        .def("read", startReading)
        .def("download", [](const SourceHandle& handle) {
            return start([handle](const JobControl& control) {
                return Outcome{dynamic_cast<const ResidentSource&>(*handle.source).download(control)};
            });
        });
    module.def("wrap_array", wrapArray);
    module.def("blank_source", [] { return SourceHandle{std::make_shared<BlankSource>()}; });
    module.def("open_source", startOpening);
    module.def("readable_extensions", [] {
        return listOf(readableFormats(), [](const FileFormat& format) { return textsOf(format.extensions); });
    });
}

py::list presetSteps(const std::string& name, const SourceHandle& like) {
    const Preset* preset = findPreset(lowercase(trim(name)));
    if (preset == nullptr) {
        std::vector<std::string> names;
        for (const Preset& known : presets()) {
            names.push_back(known.name);
        }
        throw UsageError("there is no preset " + quote(name) + "; " + suggest(name, names));
    }
    return stepList(presetPipeline(builtInOperations(), *preset, like.source->info()));
}

void defineSteps(py::module_& module) {
    using Steps = const std::vector<StepFields>&;
    using Text = const std::string&;
    module.def("operations", [] { return listOf(builtInOperations().operations(), operationDict); });
    module.def("operation_name", [](Text name) { return builtInOperations().get(name).name; });
    module.def("parse_step", [](Text text) { return stepTuple(parseStep(builtInOperations(), text)); });
    module.def("check_step", [](const StepFields& step) {
        return stepTuple(checkedStep(builtInOperations(), stepOf(step)));
    });
    module.def("format_step", [](const StepFields& step) { return textOf(formatStep(stepOf(step))); });
    module.def("preset_steps", presetSteps);
    module.def("load_steps", [](Text path) {
        return stepList(loadOrRecoverPipeline(builtInOperations(), pathFromUtf8(path)));
    });
    module.def("save_steps", [](Steps steps, Text path) {
        savePipeline(builtInOperations(), pipelineOf(steps), pathFromUtf8(path));
    });
    module.def("with_absolute_files", [](Steps steps) {
        return stepList(withAbsoluteFiles(builtInOperations(), pipelineOf(steps)));
    });
}

BoundPointer bind(const std::vector<StepFields>& steps, const SourceHandle& source,
                  const std::map<std::string, SourceHandle>& arrays, const std::string& crop) {
    std::map<std::string, SourcePointer> sources;
    for (const auto& [name, handle] : arrays) {
        sources[name] = handle.source;
    }
    Pipeline pipeline = pipelineOf(steps);
    const py::gil_scoped_release released;  // it may open files, and compute a point spread function
    return std::make_shared<BoundPipeline>(std::move(pipeline), source.source, std::move(sources), crop);
}

/// The path, overwrite, compress, sharded, and the number and count of a part or else zeros.
using RequestFields = std::tuple<std::string, bool, bool, bool, std::int64_t, std::int64_t>;

ExportRequest requestOf(const RequestFields& fields) {
    const auto& [path, overwrite, compress, sharded, number, count] = fields;
    return {.path = pathFromUtf8(path),
            .overwrite = overwrite,
            .compress = compress,
            .part = count > 0 ? std::optional(Part{number, count}) : std::nullopt,
            .sharded = sharded};
}

void defineBoundPipelines(py::module_& module) {
    using Control = const JobControl&;
    py::class_<BoundPipeline, BoundPointer>(module, "BoundPipeline")
        .def(py::init(&bind))
        .def("description", &BoundPipeline::resultInfo)
        .def("notices", [](const BoundPipeline& bound) { return textsOf(bound.notices()); })
        .def("runs_resident",
             [](const BoundPipeline& bound) { return bound.result().kind == ResultKind::Volume; })
        .def("awaits_shifts", &BoundPipeline::awaitsShifts)
        .def("find",
             [](const BoundPointer& bound, const DevicePointer& device) {
                 return start([=](Control control) { return bound->find(*device, control); });
             })
        .def("evaluate",
             [](const BoundPointer& bound, const DevicePointer& device) {
                 return start([=](Control control) { return bound->evaluate(*device, control); });
             })
        .def("keep_on_device",
             [](const BoundPointer& bound, const DevicePointer& device) {
                 return start([=](Control control) { return bound->keepOnDevice(device, control); });
             })
        .def("resolve",
             [](const BoundPointer& bound, const DevicePointer& device) {
                 return start([=](Control control) { return bound->resolve(*device, control); });
             })
        .def("check_write",
             [](const BoundPointer& bound, const RequestFields& request) {
                 return start([=](Control) {
                     bound->checkWrite(requestOf(request));
                     return Outcome{};
                 });
             })
        .def("write",
             [](const BoundPointer& bound, const RequestFields& request, const DevicePointer& device) {
                 return start([=](Control control) {
                     return bound->write(device.get(), requestOf(request), control);
                 });
             });
}

}  // namespace
}  // namespace voxkiln::python

PYBIND11_MODULE(_core, module) {
    using namespace voxkiln::python;
    module.attr("version") = VOXKILN_VERSION;
    py::register_local_exception_translator(translateError);
    defineJobs(module);
    defineDevices(module);
    defineDescriptions(module);
    defineSources(module);
    defineSteps(module);
    defineBoundPipelines(module);
}
