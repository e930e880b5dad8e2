#include <fmt/format.h>
#include <slipstick/errors.h>
#include <vtkImageAppend.h>
#include <vtkImageData.h>
#include <vtkPNGWriter.h>
#include <vtkUnsignedCharArray.h>
#include <vtkWindowToImageFilter.h>

#include <nlohmann/json.hpp>

#include "geometry/io/scanner.h"
#include "src/cli/console.h"
#include "src/cli/progress.h"
#include "src/results/folder.h"
#include "src/viewer/commands.h"
#include "src/viewer/stage.h"

namespace slipstick::viewer {
namespace {

constexpr int most_in_strip = 64;

/// Draws frames with one camera and one scale of colours for all.
class Film {
 public:
  Film(const Playback& playback, std::vector<std::size_t> frames, const Looks& looks)
      : playback_(playback),
        frames_(std::move(frames)),
        looks_(looks),
        springs_(looks.has_springs ? playback.springs() : nullptr),
        stage_(looks, false) {
    for (std::size_t k = 0; k < frames_.size(); k += 1 + frames_.size() / 70)
      extent_.add(playback.shot(frames_[k]));
    const Shot last = playback.shot(frames_.back());
    extent_.add(last);
    stage_.show(last, springs_, looks, extent_);
    stage_.aim(extent_, looks.camera);
  }

  std::size_t size() const { return frames_.size(); }

  vtkSmartPointer<vtkImageData> picture(std::size_t number) {
    const Shot shot = playback_.shot(frames_[number]);
    stage_.show(shot, springs_, looks_, extent_);
    stage_.set_caption(fmt::format("t = {:.3g} s", shot.time));
    stage_.window().Render();
    const vtkNew<vtkWindowToImageFilter> camera;
    camera->SetInput(&stage_.window());
    camera->ReadFrontBufferOff();
    camera->Update();
    return camera->GetOutput();
  }

 private:
  const Playback& playback_;
  std::vector<std::size_t> frames_;
  Looks looks_;
  vtkSmartPointer<vtkCellArray> springs_;
  Extent extent_;
  Stage stage_;
};

std::string png_of(vtkImageData* image) {
  const vtkNew<vtkPNGWriter> writer;
  writer->SetInputData(image);
  writer->WriteToMemoryOn();
  writer->Write();
  return {reinterpret_cast<const char*>(writer->GetResult()->GetPointer(0)),
          static_cast<std::size_t>(writer->GetResult()->GetNumberOfValues())};
}

std::string strip_of(Film& film) {
  const vtkNew<vtkImageAppend> strip;
  for (std::size_t k = 0; k < film.size(); ++k) strip->AddInputData(film.picture(k));
  strip->Update();
  return png_of(strip->GetOutput());
}

class ScratchFolder {
 public:
  ScratchFolder() : path((std::filesystem::temp_directory_path() / "slipstick-XXXXXX").string()) {
    if (mkdtemp(path.data()) == nullptr)
      throw WriteError(path, "cannot create the folder", "Set TMPDIR to one with room.");
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::string path;
};

/// At the frames' own rate, so that it runs in real time. Players show at most 50 pictures of a GIF in a
/// second.
std::string movie_of(Film& film, double rate, const std::string& extension, bool is_quiet) {
  const ScratchFolder scratch;
  cli::ProgressBar bar(!is_quiet);
  for (std::size_t k = 0; k < film.size(); ++k) {
    OutputFile(fmt::format("{}/{:06}.png", scratch.path, k)).append(png_of(film.picture(k)));
    bar.show("drawing", static_cast<double>(k) / static_cast<double>(film.size()));
  }
  const std::string movie = scratch.path + "/movie" + extension;
  const std::string filter =
      extension == ".gif"
          ? fmt::format("fps={},split[a][b];[a]palettegen[p];[b][p]paletteuse", std::min(rate, 50.0))
          : "pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white,format=yuv420p";
  if (run_tool({"ffmpeg", "-nostdin", "-xerror", "-loglevel", "error", "-framerate",
                fmt::format("{:.6g}", rate), "-i", scratch.path + "/%06d.png", "-vf", filter, movie}) != true)
    throw WriteError("ffmpeg", "it could not make the movie", "Its own message is above.");
  return read_file(movie);
}

std::vector<std::size_t> frames_to_draw(const Playback& playback, const cli::Arguments& arguments,
                                        bool is_movie) {
  if (is_movie && (arguments.has("time") || arguments.has("strip")))
    throw InputError("render", "--time and --strip apply to a PNG, and a movie has all frames",
                     "Remove them.");
  const std::optional<double> time = arguments.seconds("time");
  const double end = playback.time(playback.size() - 1);
  if (time > end * (1 + 1e-9))
    throw InputError("--time", fmt::format("the frames end at {:g} s", end), "Choose an earlier time.");
  const std::size_t last = playback.nearest(time.value_or(end));
  const std::size_t count = is_movie ? playback.size() : arguments.count("strip", 1);
  const std::size_t most = std::min<std::size_t>(last + 1, most_in_strip);
  if (!is_movie && count > most)
    throw InputError("--strip", fmt::format("it can take {} frames here", most), "Ask for fewer.");
  std::vector<std::size_t> frames(count, last);
  for (std::size_t k = 0; k + 1 < count; ++k) frames[k] = (k * last + (count - 1) / 2) / (count - 1);
  return frames;
}

}  // namespace

cli::Exit render(const cli::Arguments& arguments) {
  const Playback playback(arguments.operand);
  const std::filesystem::path output = arguments.text("output").value_or(playback.folder() / "render.png");
  const std::string extension = lower_case(output.extension().string());
  const bool is_movie = extension == ".gif" || extension == ".mp4";
  if (!is_movie && extension != ".png")
    throw InputError(output.string(), "render cannot write such a file",
                     "End its name in .png, .gif or .mp4.");
  const std::vector<std::size_t> frames = frames_to_draw(playback, arguments, is_movie);
  const Looks looks(arguments, is_movie            ? std::array{640, 480}
                               : frames.size() > 1 ? std::array{360, 360}
                                                   : std::array{960, 720});
  if (is_movie && !run_tool({"ffmpeg", "-loglevel", "quiet"}))
    throw InputError(output.string(), "a movie needs ffmpeg, which is not installed",
                     "Install the package ffmpeg, or draw a --strip.");
  require_any_display();

  Film film(playback, frames, looks);
  const std::string name = output.filename().string();
  ResultFolder folder(
      output.has_parent_path() ? output.parent_path() : ".", "render",
      [&](const std::string& other) { return other == name; }, cli::print_warning);
  const double duration = playback.time(playback.size() - 1) - playback.time(0);
  const double rate = duration > 0 ? static_cast<double>(playback.size() - 1) / duration : 1;
  folder.write(name, is_movie ? movie_of(film, rate, extension, arguments.has("quiet")) : strip_of(film));
  cli::print_result(arguments, {{"status", "ok"}, {"file", output.string()}, {"frames", frames.size()}},
                    fmt::format("Wrote {}\n", output.string()));
  return cli::Exit::done;
}

}  // namespace slipstick::viewer
