#include "app/cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/interruptions.h"
#include "app/cli/remedies.h"
#include "app/cli/steps.h"
#include "core/base/platform.h"
#include "core/base/platform_signals.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kBadUsage = 2 };

/// Unlike CLI11's own binding, this keeps an empty value, which is a mistake to report.
void addOption(CLI::App& app, const std::string& name, std::optional<std::string>& value,
               const std::string& form, const std::string& help) {
    app.add_option_function<std::string>(
           name, [&value](const std::string& text) { value = text; }, help)
        ->type_name(form);
}

void addInputOptions(CLI::App& app, InputOptions& input) {
    addOption(app, "--series", input.series, "N", "Which stack of a file that holds several, from 0");
    app.add_option("--axes", input.axes, "Names for the file's axes, slowest first, such as TYX")
        ->type_name("ZCYX");
    addOption(app, "--spacing", input.spacing, "z,y,x",
              "The voxel size in micrometres, in place of the file's");
    addOption(app, "--pages", input.pages, "Z=5,C=2", "What the file's unnamed pages are, slowest first");
    std::vector<std::string> keys(stackProperties().size());
    std::ranges::transform(stackProperties(), keys.begin(), &Property::name);
    app.add_option("--set", input.properties,
                   "Correct the stack's " + join(keys, ", ") + "; repeat it for more. KEY@1 is for channel 1")
        ->allow_extra_args(false)
        ->type_name("KEY=VALUE");
    app.add_flag("--allow-outside-files", input.allowOutsideFiles,
                 "Read the files that a stack names outside its own folder");
    app.add_flag("--allow-gaps", input.allowGaps, "Join numbered files even where a number is skipped");
}

void addDeviceOption(CLI::App& app, std::optional<std::string>& device) {
    addOption(app, "--device", device, "N[,N...]",
              "The device's number, as `voxkiln devices` lists it; `run` and `batch` can use several");
}

void declare(CLI::App& app, InfoCommand& command) {
    app.add_option("FILE", command.input.file, "The stack")->required()->type_name("");
    addInputOptions(app, command.input);
    app.add_flag("--json", command.json, "Print JSON");
}

void declare(CLI::App& app, OpsCommand& command) {
    addOption(app, "NAME", command.name, "", "One operation, to show its settings");
    CLI::Option* json = app.add_flag("--json", command.json, "Print JSON");
    app.add_flag("--markdown", command.markdown, "Print the reference page")->excludes(json);
}

void declare(CLI::App& app, DevicesCommand& command) {
    addDeviceOption(app, command.device);
    app.add_flag("--json", command.json, "Print JSON");
}

void declare(CLI::App& app, SelfTestCommand& command) {
    addDeviceOption(app, command.device);
}

void declare(CLI::App& app, SampleCommand& command) {
    app.add_option("OUT", command.output, "The file to write; its extension picks the format")
        ->required()
        ->type_name("");
    app.add_flag("--overwrite", command.overwrite, "Replace OUT if it exists");
}

void addStepOption(CLI::App& app, StepOptions& steps) {
    app.add_option("--step", steps.steps, "A step; repeat it for more. `voxkiln ops` lists them")
        ->allow_extra_args(false)
        ->type_name("\"NAME key=value\"");
}

void addExportOptions(CLI::App& app, ExportCommand& command) {
    addStepOption(app, command.steps);
    addOption(app, "--dtype", command.steps.dtype, "same|uint8|...", "The voxel type of the result");
    addOption(app, "--memory", command.compute.memory, "256M", "The most memory that the steps may use");
    addOption(app, "--storage", command.compute.storage, "auto|buffer|image",
              "What resampling and convolution read from");
    addDeviceOption(app, command.compute.device);
    app.add_flag("--compress", command.compress, "Write a smaller TIFF or OME-Zarr, without loss");
    app.add_flag("--sharded", command.sharded, "Write OME-Zarr 0.5, with up to 64 chunks in a file");
    app.add_flag("--overwrite", command.overwrite, "Replace existing files, but never an input");
}

void addPipelineOptions(CLI::App& app, StepOptions& steps) {
    addOption(app, "--pipeline", steps.pipeline, "FILE|PRESET",
              "Steps to run before any --step: a pipeline file, an earlier export, or one of " +
                  join(presetNames(), ", "));
    app.add_flag("--allow-custom-kernels", steps.allowCustomKernels,
                 "Run the OpenCL code that the pipeline file holds");
}

void addRunOptions(CLI::App& app, RunCommand& command) {
    app.add_option("OUT", command.output, "The file to write; its extension picks the format")
        ->required()
        ->type_name("");
    addExportOptions(app, command);
    app.add_option("--also", command.also, "Write the result of another step too; may be repeated")
        ->type_name("STEP_ID=FILE")
        ->allow_extra_args(false);
    addOption(app, "--save-pipeline", command.savePipeline, "FILE",
              "Save the steps for --pipeline and the app");
    addOption(app, "--crop", command.crop, "z0:z1,y0:y1,x0:x1", "Write only this box of the result");
    addOption(app, "--part", command.part, "K/N",
              "Write one of N shares of an OME-Zarr; the last to end completes it");
}

void declare(CLI::App& app, BatchCommand& command) {
    app.add_option("PATHS", command.paths,
                   "A pattern for the inputs, in quotes, then the folder for the results")
        ->required()
        ->type_name("");
    addPipelineOptions(app, command.steps);
    addExportOptions(app, command);
    app.add_option("--format", command.format, "The extension of the results; by default that of each input")
        ->type_name(".ome.zarr");
    app.add_option("--also", command.also,
                   "Write the result of another step too, as NAME-STEP_ID; may be repeated")
        ->type_name("STEP_ID=EXTENSION")
        ->allow_extra_args(false);
    addOption(app, "--table", command.table, "FILE.csv",
              "Join the tables of all inputs, with the columns file and series");
    addInputOptions(app, command.input);
    app.footer(
        "Without --series, every series of each file is done.\n\nExample:\n  voxkiln batch \"raw/*.tif\" "
        "filtered --pipeline denoise.json");
}

void declare(CLI::App& app, GenerateCommand& command) {
    addRunOptions(app, command);
    app.add_option("STEP", command.generator, "An operation that needs no input, and its settings")
        ->required()
        ->type_name("");
    app.footer("Example:\n  voxkiln generate clouds.tif \"perlin shape=64,256,256 scale=10\"");
}

void declare(CLI::App& app, RunCommand& command) {
    app.add_option("IN", command.input.file, "The stack to read")->required()->type_name("");
    addRunOptions(app, command);
    addPipelineOptions(app, command.steps);
    addInputOptions(app, command.input);
    app.footer(
        "Example:\n  voxkiln run in.tif out.tif --step \"median size=3\" --step \"gaussian sigma=0.3um\"");
}

void declare(CLI::App& app, ResolveCommand& command) {
    app.add_option("IN", command.input.file, "The stack to measure")->required()->type_name("");
    app.add_option("OUT", command.output, "The pipeline file to write")->required()->type_name("");
    addStepOption(app, command.steps);
    addPipelineOptions(app, command.steps);
    addOption(app, "--memory", command.compute.memory, "256M", "The most memory that the steps may use");
    addDeviceOption(app, command.compute.device);
    app.add_flag("--overwrite", command.overwrite, "Replace OUT if it exists");
    addInputOptions(app, command.input);
    app.footer("Example:\n  voxkiln resolve big.ome.zarr fixed.json --pipeline denoise.json");
}

void declare(CLI::App& app, RenderCommand& command) {
    app.add_option("IN", command.input.file, "The stack to draw")->required()->type_name("");
    app.add_option("OUT", command.output, "The .png, .mp4 or .gif file to write")->required()->type_name("");
    addOption(app, "--azimuth", command.azimuth, "DEGREES", "Turns the view about y; at 0 it looks along z");
    addOption(app, "--elevation", command.elevation, "DEGREES", "Tilts the view");
    addOption(app, "--perspective", command.perspective, "DEGREES",
              "The angle that the stack takes up; 0 for none");
    addOption(app, "--frames", command.frames, "N", "Frames of one full turn; as PNG, numbered from 0");
    addOption(app, "--fps", command.framesPerSecond, "N", "A movie's frames a second; by default 10");
    addOption(app, "--crop", command.crop, "Z0:Z1,Y0:Y1,X0:X1", "Draw only this box, or one plane");
    addOption(app, "--size", command.size, "PIXELS", "The longer side; by default a pixel is a voxel");
    addOption(app, "--time", command.time, "T", "The time point, from 0");
    addOption(app, "--channels", command.channels, "C,...", "The channels to draw, from 0; by default all");
    addOption(app, "--contrast", command.contrast, "LOW:HIGH,...",
              "What is black and what is brightest, once or for each channel");
    addOption(app, "--gamma", command.gamma, "G", "Below 1 brings out what is dim");
    addOption(app, "--attenuation", command.attenuation, "0..1", "Lets what is near hide what is far");
    app.add_flag("--nearest", command.nearest, "Show voxels as blocks");
    app.add_flag("--montage", command.montage, "A panel for each channel, and one for all together");
    app.add_flag("--outlines", command.outlines, "Draw labels as outlines");
    // CLI11 would set an optional to false where its flag is not given.
    const auto addCaption = [&app](const std::string& name, std::optional<bool>& wanted,
                                   const std::string& help) {
        app.add_flag_function(
            "--" + name + ",!--no-" + name, [&wanted](std::int64_t count) { wanted = count > 0; }, help);
    };
    addCaption("scale-bar", command.scaleBar, "By default in movies and montages");
    addCaption("clock", command.clock, "By default in the movie of a time-lapse");
    addCaption("names", command.names, "Of the channels; by default in montages");
    addStepOption(app, command.steps);
    addPipelineOptions(app, command.steps);
    addOption(app, "--memory", command.compute.memory, "256M",
              "The most memory for the voxels and the steps");
    addDeviceOption(app, command.compute.device);
    app.add_flag("--overwrite", command.overwrite, "Replace existing pictures");
    addInputOptions(app, command.input);
    app.footer("Example:\n  voxkiln render cells.tif spin.mp4 --elevation 20");
}

template <class Command>
void addCommand(CLI::App& program, const std::string& name, const std::string& help) {
    const auto command = std::make_shared<Command>();
    CLI::App& app = *program.add_subcommand(name, help);
    declare(app, *command);
    app.final_callback([command] { execute(*command); });
}

void requireKnownCommand(CLI::App& program, const std::vector<std::string>& arguments) {
    std::vector<std::string> names;
    for (const CLI::App* command : program.get_subcommands([](CLI::App*) { return true; })) {
        names.push_back(command->get_name());
    }
    if (arguments.empty()) {
        throw UsageError("name a command: " + join(names, ", ") + " (voxkiln --help tells more)");
    }
    if (!arguments.front().starts_with('-') && std::ranges::find(names, arguments.front()) == names.end()) {
        throw UsageError("there is no command " + quote(arguments.front()) + "; " +
                         suggest(arguments.front(), names));
    }
}

void parseAndExecute(const std::vector<std::string>& arguments) {
    CLI::App program("Voxkiln filters 3D microscopy stacks on any OpenCL device.", "voxkiln");
    program.allow_windows_style_options(false)->require_subcommand(1);
    program.set_version_flag("--version", "voxkiln " VOXKILN_VERSION);
    addCommand<RunCommand>(program, "run", "Filter a stack, or without steps convert it");
    addCommand<BatchCommand>(program, "batch", "Run the same steps on many files");
    addCommand<GenerateCommand>(program, "generate", "Make a stack without an input, such as noise or a PSF");
    addCommand<ResolveCommand>(program, "resolve",
                               "Write measured values into steps, so that they run in parts");
    addCommand<InfoCommand>(program, "info",
                            "Show a stack's shape, voxel type, voxel size, place, time and optics");
    addCommand<RenderCommand>(program, "render", "Draw a figure or a movie");
    addCommand<OpsCommand>(program, "ops", "List the operations, or show the settings of one");
    addCommand<DevicesCommand>(program, "devices", "List the OpenCL devices, and say which one is used");
    addCommand<SelfTestCommand>(program, "selftest",
                                "Check every operation on the device against known answers");
    addCommand<SampleCommand>(program, "sample", "Write the built-in synthetic specimen");
    requireKnownCommand(program, arguments);
    try {
        program.parse(std::vector(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::CallForHelp&) {
        printResult(program.help());
    } catch (const CLI::CallForVersion& version) {
        printResult(version.what() + std::string("\n"));
    } catch (const CLI::ExtrasError&) {
        throw UsageError(
            quote(program.remaining(true).front()) +
            " is not an option or argument here; put a step or a name with spaces in quotes, or see --help");
    } catch (const CLI::ParseError& error) {
        throw UsageError(join(split(error.what(), '\n'), " ") + "; see --help");
    }
}

/// After an interruption, whatever went wrong is a part of stopping.
ExitStatus failWith(ExitStatus status, const char* message) noexcept {
    const bool interrupted = wasInterrupted();
    printMessage(interrupted ? "cancelled" : message);
    return interrupted ? kFailed : status;
}

}  // namespace

int runCommandLine(int argc, char** argv) noexcept {
    try {
        printAsUtf8();
        const std::jthread watcher = watchInterruptions();
        parseAndExecute(commandLineArguments(argc, argv));
        return kDone;
    } catch (const UsageError& error) {
        return failWith(kBadUsage, inCommandLineWords(error.problem()).c_str());
    } catch (const std::bad_alloc&) {
        return failWith(kFailed, "there is not enough RAM; close other programs, or set a lower --memory");
    } catch (const std::exception& error) {
        return failWith(kFailed, inCommandLineWords(Problem::of(error)).c_str());
    }
}

}  // namespace voxkiln
