// VTK's own reader takes a truncated file for an empty one, and allocates whatever a header promises.

#include <fmt/format.h>
#include <lz4.h>
#include <lzma.h>
#include <zlib.h>

#include <algorithm>
#include <pugixml.hpp>

#include "geometry/io/readers.h"
#include "geometry/io/vtk_piece.h"

namespace slipstick {
namespace {

/// Hands out the bytes of one array, from raw data or from base64. The latter may be padded in the middle.
class ByteSource {
 public:
  ByteSource(std::string_view text, bool is_base64, const Scanner& in)
      : text_(text), is_base64_(is_base64), in_(in) {}

  std::string take(std::size_t count) {
    if (count > text_.size() + 1) in_.fail_truncated();
    std::string bytes;
    if (!is_base64_) {
      bytes = text_.substr(0, count);
      text_.remove_prefix(bytes.size());
    }
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; bytes.size() < count && !text_.empty(); text_.remove_prefix(1)) {
      const char c = text_.front();
      if (c == '=') bit_count_ = 0;
      if (c == '=' || (c >= '\t' && c <= ' ')) continue;
      const std::size_t digit = digits.find(c);
      if (digit == std::string_view::npos) in_.fail("this array's base64 is damaged or too short");
      bits_ = bits_ << 6U | digit;
      bit_count_ += 6;
      if (bit_count_ < 8) continue;
      bit_count_ -= 8;
      bytes += static_cast<char>(bits_ >> bit_count_);
    }
    if (bytes.size() < count) in_.fail_truncated();
    return bytes;
  }

 private:
  std::string_view text_;
  bool is_base64_;
  const Scanner& in_;
  std::size_t bits_ = 0;
  unsigned bit_count_ = 0;
};

/// False unless it fills `plain` exactly.
bool unpack(std::string_view compressor, const std::string& packed, std::span<char> plain) {
  const auto* from = reinterpret_cast<const unsigned char*>(packed.data());
  auto* to = reinterpret_cast<unsigned char*>(plain.data());
  if (compressor == "vtkZLibDataCompressor") {
    uLongf size = plain.size();
    return uncompress(to, &size, from, packed.size()) == Z_OK && size == plain.size();
  }
  if (compressor == "vtkLZ4DataCompressor") {
    return std::max(packed.size(), plain.size()) < LZ4_MAX_INPUT_SIZE &&
           LZ4_decompress_safe(packed.data(), plain.data(), static_cast<int>(packed.size()),
                               static_cast<int>(plain.size())) == std::ssize(plain);
  }
  std::uint64_t memory = std::uint64_t{256} << 20U;
  std::size_t read = 0;
  std::size_t written = 0;
  return compressor == "vtkLZMADataCompressor" &&
         lzma_stream_buffer_decode(&memory, 0, nullptr, from, &read, packed.size(), to, &written,
                                   plain.size()) == LZMA_OK &&
         written == plain.size();
}

class VtuReader {
 public:
  explicit VtuReader(Scanner& in) : in_(in), start_(in.position()) { parse_xml(); }

  void add_to(MeshBuilder& mesh) {
    const pugi::xml_node grid = document_.child("VTKFile").child("UnstructuredGrid");
    if (!grid) in_.fail("the file holds no unstructured grid", "Save the mesh from ParaView as .vtu.");
    const auto pieces = grid.children("Piece");
    mesh.repeats_vertices = std::distance(pieces.begin(), pieces.end()) > 1;
    for (const pugi::xml_node piece : pieces) {
      const VtkPiece read = read_piece(piece);
      go_to(piece);
      read.add_to(mesh, in_);
    }
  }

 private:
  /// Appended data is not XML, so the document is closed before it.
  void parse_xml() {
    const std::string_view whole = in_.rest();
    std::string xml(whole.substr(0, whole.find("<AppendedData")));
    if (xml.size() < whole.size()) {
      const std::size_t mark = whole.find('_', xml.size());
      const std::size_t end = whole.rfind("</AppendedData>");
      if (end == std::string_view::npos || mark >= end) in_.fail_truncated();
      is_appended_base64_ =
          whole.substr(xml.size(), mark - xml.size()).find("base64") != std::string_view::npos;
      appended_ = whole.substr(mark + 1, end - mark - 1);
      xml += "</VTKFile>";
    }
    const pugi::xml_parse_result result =
        document_.load_buffer(xml.data(), xml.size(), pugi::parse_escapes, pugi::encoding_utf8);
    if (!result) {
      in_.seek(start_ + std::min<std::size_t>(result.offset, whole.size()));
      in_.fail(fmt::format("the XML is damaged or truncated ({})", result.description()),
               "Copy or export the file again.");
    }
    const pugi::xml_node root = document_.child("VTKFile");
    compressor_ = root.attribute("compressor").value();
    if (std::string_view(root.attribute("byte_order").value()) == "BigEndian") order_ = std::endian::big;
    if (std::string_view(root.attribute("header_type").value()) == "UInt64") header_type_.size = 8;
  }

  /// Errors then name the node's line.
  void go_to(pugi::xml_node node) { in_.seek(start_ + std::max<std::ptrdiff_t>(node.offset_debug(), 0)); }

  long count_in(pugi::xml_node node, const char* name) const {
    const long count = in_.to_integer(trimmed(node.attribute(name).as_string("0")));
    if (count < 0) in_.fail(fmt::format("{} is negative", name));
    return count;
  }

  VtkPiece read_piece(pugi::xml_node node) {
    go_to(node);
    const long points = count_in(node, "NumberOfPoints");
    const long cells = count_in(node, "NumberOfCells");
    if (std::max(points, cells) > max_tets) {
      in_.fail(
          fmt::format("the header promises {} items, and the limit is {}", std::max(points, cells), max_tets),
          "Use a coarser mesh.");
    }
    const auto required = [&](pugi::xml_node array, const char* name, long count) {
      if (!array && count > 0) in_.fail(fmt::format("the piece has no {}", name));
      return read_array(array, count);
    };
    const auto of_cells = [&](const char* name, long count) {
      return required(node.child("Cells").find_child_by_attribute("DataArray", "Name", name), name, count);
    };
    VtkPiece piece{.points = required(node.child("Points").child("DataArray"), "points", 3 * points),
                   .ends = of_cells("offsets", cells),
                   .types = of_cells("types", cells)};
    const long nodes = cells > 0 ? in_.whole(piece.ends.back()) : 0;
    if (nodes < 0 || nodes > 10 * max_tets) in_.fail("the offsets of the cells are out of range");
    piece.connectivity = of_cells("connectivity", nodes);

    for (const bool is_of_cells : {false, true}) {
      for (const pugi::xml_node array :
           node.child(is_of_cells ? "CellData" : "PointData").children("DataArray")) {
        const auto type = vtk_number_type(array.attribute("type").value());
        if (!type || type->is_real() || array.attribute("NumberOfComponents").as_int(1) != 1) continue;
        piece.labels.push_back(
            {array.attribute("Name").value(), is_of_cells, read_array(array, is_of_cells ? cells : points)});
      }
    }
    return piece;
  }

  std::vector<double> read_array(pugi::xml_node array, long count) {
    if (count == 0) return {};
    go_to(array);
    const std::string_view format = array.attribute("format").as_string("ascii");
    if (format == "ascii") return read_text(array.child_value(), count);
    const auto type = vtk_number_type(array.attribute("type").value());
    if (!type) in_.fail("this array's type is not a number's");
    const std::size_t offset = std::min<std::size_t>(count_in(array, "offset"), appended_.size());
    ByteSource source = format == "appended" ? ByteSource(appended_.substr(offset), is_appended_base64_, in_)
                                             : ByteSource(array.child_value(), true, in_);
    const std::string bytes = read_bytes(source, count * type->size);
    std::vector<double> values(count);
    for (long i = 0; i < count; ++i) values[i] = type->decode(&bytes[i * type->size], order_);
    return values;
  }

  std::vector<double> read_text(std::string_view text, long count) const {
    constexpr std::string_view space = " \t\r\n";
    std::vector<double> values;
    for (std::size_t at = text.find_first_not_of(space); at != std::string_view::npos;) {
      const std::size_t end = text.find_first_of(space, at);
      values.push_back(in_.to_real(text.substr(at, end - at)));
      at = text.find_first_not_of(space, end);
    }
    if (std::ssize(values) != count)
      in_.fail(fmt::format("this array holds {} values, where the header promises {}", values.size(), count));
    return values;
  }

  std::string read_bytes(ByteSource& source, std::size_t size) const {
    const auto next_size = [&]() -> std::size_t {
      return in_.whole(header_type_.decode(source.take(header_type_.size).data(), order_));
    };
    const auto require = [&](bool holds) {
      if (!holds) in_.fail("this array is damaged, or does not have the size that the header promises");
    };
    if (compressor_.empty()) {
      require(next_size() == size);
      return source.take(size);
    }
    const std::size_t blocks = next_size();
    const std::size_t block_size = next_size();
    next_size();
    require(block_size > 0 && blocks == (size + block_size - 1) / block_size);
    std::vector<std::size_t> packed_sizes;
    while (packed_sizes.size() < blocks) packed_sizes.push_back(next_size());
    std::string bytes;
    for (const std::size_t packed_size : packed_sizes) {
      const std::string packed = source.take(packed_size);
      const std::size_t plain_size = std::min(block_size, size - bytes.size());
      // None of the three compressors shrinks data by more.
      require(plain_size <= 8192 * packed.size());
      bytes.resize(bytes.size() + plain_size);
      require(unpack(compressor_, packed, std::span(bytes).last(plain_size)));
    }
    return bytes;
  }

  Scanner& in_;
  std::size_t start_;
  pugi::xml_document document_;
  std::string_view appended_;
  bool is_appended_base64_ = false;
  std::string_view compressor_;
  std::endian order_ = std::endian::little;
  NumberType header_type_{NumberType::Kind::natural, 4};
};

}  // namespace

void read_vtu(const std::filesystem::path& path, MeshBuilder& mesh) {
  VtuReader(mesh.open(path)).add_to(mesh);
}

}  // namespace slipstick
