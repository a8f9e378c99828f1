#include "tests/engine/driver_fault.h"

#include <dlfcn.h>

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "core/device/opencl.h"

namespace voxkiln::testing {
namespace {

enum class Call { Create, Command, Launch, Wait, Build };

struct Armed {
    std::mutex mutex;
    cl_context context = nullptr;
    DriverFault::Kind kind{};
    std::int64_t spared = 0;
    bool hasStruck = false;
    std::atomic<std::int64_t> references = 0;
} armed;

struct Planted {
    std::mutex mutex;
    std::condition_variable lifted;
    std::string name;  ///< empty if nothing is planted
    PlantedKernel::Kind kind{};
    std::string from;
    std::string to;
    std::map<std::string, int> launches;
} planted;

/// Returns what is planted for the kernel that is launched.
std::optional<PlantedKernel::Kind> noteLaunch(cl_kernel kernel) {
    const std::string name = cl::Kernel(kernel, true).getInfo<CL_KERNEL_FUNCTION_NAME>();
    const std::lock_guard lock(planted.mutex);
    ++planted.launches[name];
    return name == planted.name ? std::optional(planted.kind) : std::nullopt;
}

std::string plantedIn(std::string source) {
    std::unique_lock lock(planted.mutex);
    // Our sources name their kernel in the first line. VkFFT's have no such line.
    const std::size_t place = source.find(" " + planted.name + " ");
    if (planted.name.empty() ||
        (place > source.find('\n') && !(planted.name.starts_with("VkFFT") && place != std::string::npos))) {
        return source;
    }
    planted.lifted.wait(
        lock, [] { return planted.kind != PlantedKernel::Kind::BuildsForEver || planted.name.empty(); });
    if (planted.kind == PlantedKernel::Kind::Miscompiled) {
        source.replace(source.find(planted.from), planted.from.size(), planted.to);
    }
    return source;
}

bool isAnythingPlanted() {
    const std::lock_guard lock(planted.mutex);
    return !planted.name.empty();
}

/// What the call should return in place of doing its work.
cl_int faultIn(cl_context context, Call call) {
    using enum DriverFault::Kind;
    const std::lock_guard lock(armed.mutex);
    const DriverFault::Kind kind = armed.kind;
    const bool applies = kind == OneBuild     ? call == Call::Build
                         : kind == LostDevice ? call != Call::Build
                         : kind == SilentlyLostDevice
                             ? call == Call::Launch || (call == Call::Wait && armed.hasStruck)
                             : call != Call::Build && call != Call::Wait;
    if (context != armed.context || !applies || armed.spared-- > 0 ||
        (armed.hasStruck && (kind == OneAllocation || kind == OneBuild))) {
        return CL_SUCCESS;
    }
    armed.hasStruck = true;
    return kind == OneBuild             ? CL_BUILD_PROGRAM_FAILURE
           : kind == LostDevice         ? CL_OUT_OF_RESOURCES
           : kind == SilentlyLostDevice ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                                        : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

template <class Handle, class Query>
cl_context contextOf(Handle handle, Query query, cl_uint name) {
    cl_context context = nullptr;
    query(handle, name, sizeof(cl_context), static_cast<void*>(&context), nullptr);
    return context;
}

cl_int faultIn(cl_command_queue queue, Call call) {
    return faultIn(contextOf(queue, clGetCommandQueueInfo, CL_QUEUE_CONTEXT), call);
}

bool isReported(cl_int fault, cl_int* status) {
    if (fault != CL_SUCCESS && status != nullptr) {
        *status = fault;
    }
    return fault != CL_SUCCESS;
}

cl_mem counted(cl_mem memory) {
    armed.references += memory != nullptr ? 1 : 0;
    return memory;
}

/// The real wait has been made, so that no command still uses memory that the caller then frees.
cl_int worseOf(cl_int real, cl_int fault) {
    return fault != CL_SUCCESS ? fault : real;
}

}  // namespace

DriverFault::DriverFault(const Context& context, Kind kind, std::int64_t spared) {
    const std::lock_guard lock(armed.mutex);
    armed.context = context.openDevice().context();
    armed.kind = kind;
    armed.spared = spared;
    armed.hasStruck = false;
}

DriverFault::~DriverFault() {
    const std::lock_guard lock(armed.mutex);
    armed.context = nullptr;
}

bool DriverFault::hasStruck() {
    const std::lock_guard lock(armed.mutex);
    return armed.hasStruck;
}

std::int64_t DriverFault::memoryReferences() {
    return armed.references;
}

PlantedKernel::PlantedKernel(std::string name, Kind kind, std::string from, std::string to) {
    const std::lock_guard lock(planted.mutex);
    planted.name = std::move(name);
    planted.kind = kind;
    planted.from = std::move(from);
    planted.to = std::move(to);
}

PlantedKernel::~PlantedKernel() {
    const std::lock_guard lock(planted.mutex);
    planted.name.clear();
    planted.lifted.notify_all();
}

std::map<std::string, int> PlantedKernel::takeLaunches() {
    const std::lock_guard lock(planted.mutex);
    return std::exchange(planted.launches, {});
}

#define DRIVERS(function) reinterpret_cast<decltype(&::function)>(dlsym(RTLD_NEXT, #function))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

// As Khronos' loader does, and Debian's does not.
cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    char* drivers = std::getenv("OCL_ICD_FILENAMES");
    if (char* colon = drivers != nullptr ? std::strchr(drivers, ':') : nullptr) {
        *colon = 0;
    }
    return DRIVERS(clGetPlatformIDs)(room, platforms, count);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
    // Or a kernel that does nothing could seem right, by the answer that an earlier test left in this memory.
    std::vector<std::byte> rubbish(host == nullptr && isAnythingPlanted() ? size : 0, std::byte{1});
    if (!rubbish.empty()) {
        flags |= CL_MEM_COPY_HOST_PTR;
        host = rubbish.data();
    }
    return isReported(faultIn(context, Call::Create), status)
               ? nullptr
               : counted(DRIVERS(clCreateBuffer)(context, flags, size, host, status));
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* description, void* host, cl_int* status) {
    return isReported(faultIn(context, Call::Create), status)
               ? nullptr
               : counted(DRIVERS(clCreateImage)(context, flags, format, description, host, status));
}

cl_int clRetainMemObject(cl_mem memory) {
    return DRIVERS(clRetainMemObject)(counted(memory));
}

cl_int clReleaseMemObject(cl_mem memory) {
    armed.references -= memory != nullptr ? 1 : 0;
    return DRIVERS(clReleaseMemObject)(memory);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint /*one*/, const char** texts,
                                     const size_t* lengths, cl_int* status) {
    const std::string source = plantedIn(lengths != nullptr ? std::string(texts[0], lengths[0]) : texts[0]);
    const char* text = source.c_str();
    return DRIVERS(clCreateProgramWithSource)(context, 1, &text, nullptr, status);
}

cl_int clSetMemObjectDestructorCallback(cl_mem memory, void(CL_CALLBACK* notify)(cl_mem, void*), void* data) {
    return std::getenv("VOXKILN_TEST_NO_CALLBACKS") != nullptr
               ? CL_INVALID_OPERATION
               : DRIVERS(clSetMemObjectDestructorCallback)(memory, notify, data);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
    // A real failure, so that there is a log.
    const bool fails =
        faultIn(contextOf(program, clGetProgramInfo, CL_PROGRAM_CONTEXT), Call::Build) != CL_SUCCESS;
    return DRIVERS(clBuildProgram)(program, count, devices, fails ? "-Dorigin=+" : options, notify, data);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                              const size_t* items, const size_t* group, cl_uint waits, const cl_event* after,
                              cl_event* event) {
    const std::optional<PlantedKernel::Kind> plant = noteLaunch(kernel);
    if (plant == PlantedKernel::Kind::IsDropped) {
        *event = clCreateUserEvent(contextOf(queue, clGetCommandQueueInfo, CL_QUEUE_CONTEXT), nullptr);
        return clSetUserEventStatus(*event, CL_OUT_OF_RESOURCES);
    }
    const cl_int fault =
        plant == PlantedKernel::Kind::IsRefused ? CL_INVALID_WORK_GROUP_SIZE : faultIn(queue, Call::Launch);
    if (fault == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || plant == PlantedKernel::Kind::DoesNothing) {
        return clEnqueueMarkerWithWaitList(queue, waits, after, event);
    }
    return fault != CL_SUCCESS ? fault
                               : DRIVERS(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, items, group,
                                                                 waits, after, event);
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint waits, const cl_event* after, cl_event* event,
                         cl_int* status) {
    return isReported(faultIn(queue, Call::Command), status)
               ? nullptr
               : DRIVERS(clEnqueueMapBuffer)(queue, buffer, blocks, flags, offset, size, waits, after, event,
                                             status);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                            const void* host, cl_uint waits, const cl_event* after, cl_event* event) {
    const cl_int fault = faultIn(queue, Call::Command);
    return fault != CL_SUCCESS ? fault
                               : DRIVERS(clEnqueueWriteBuffer)(queue, buffer, blocks, offset, size, host,
                                                               waits, after, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                           void* host, cl_uint waits, const cl_event* after, cl_event* event) {
    const cl_int fault = faultIn(queue, blocks == CL_TRUE ? Call::Wait : Call::Command);
    return fault != CL_SUCCESS
               ? fault
               : DRIVERS(clEnqueueReadBuffer)(queue, buffer, blocks, offset, size, host, waits, after, event);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* fromCorner,
                               const size_t* toCorner, const size_t* size, size_t fromRow, size_t fromPlane,
                               size_t toRow, size_t toPlane, cl_uint waits, const cl_event* after,
                               cl_event* event) {
    const cl_int fault = faultIn(queue, Call::Command);
    return fault != CL_SUCCESS
               ? fault
               : DRIVERS(clEnqueueCopyBufferRect)(queue, from, to, fromCorner, toCorner, size, fromRow,
                                                  fromPlane, toRow, toPlane, waits, after, event);
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
    const cl_int real = DRIVERS(clWaitForEvents)(count, events);
    return worseOf(real, faultIn(contextOf(events[0], clGetEventInfo, CL_EVENT_CONTEXT), Call::Wait));
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#undef DRIVERS

}  // namespace voxkiln::testing
