#include "tests/fuzz/captures.h"

#include "server/capture/edit.h"

#include <numeric>

namespace offload::fuzz {

using namespace capture;

Capture sample_capture() {
    Capture sample{.executable = "app\xff",
                   .launch_number = 7,
                   .launched = 0,
                   .host_lines = {{{"/src/app.c", 9, "main"}, "launch();"}},
                   .kernel = "k",
                   .display_name = "k",
                   .range = {2, {8, 4, 1}, {4, 2, 1}, {1, 0, 0}, 4, true}};
    sample.recipe = {
        .units = {{.text =
                       "#line 1 \"/src/a.cl\"\nint a;\n#line 1 \"/src/k.cl\"\nkernel void k() {}\n",
                   .options = "-DN=1",
                   .headers = {{"n.h", "#define M 2\n"}},
                   .compiled_alone = true},
                  {.language = Language::spirv, .text = std::string("\3\2\x23\7\0", 5)}},
        .device = {.version = 300,
                   .default_standard = "CL3.0",
                   .extensions = {"cl_khr_fp64"},
                   .images = true,
                   .defined = {{"__NV_CL_C_VERSION", "120"}},
                   .undefined = {"__AMD__"},
                   .processor = Processor::nvidia_gpu,
                   .options = {"-w", "-g", "-O2"},
                   .name = "a GPU",
                   .limits = {{"CL_DEVICE_LOCAL_MEM_SIZE", 49152}}},
        .directory = "/src",
        .carried = CarriedFiles{
            .texts = {{"/src/a.cl", "int a;\n"}, {"/src/k.cl", "kernel void k() {}\n"}},
            .sources = {"/src/a.cl", "/src/k.cl"},
            .include_directories = {"/src"}}};
    sample.blocks = {
        {.block = {4096}, .page_offset = 128},
        {.block = {64, false, 0, ImageShape{0x10b5, 0x10de, 2, {2, 2, 1}}}},
        {.block = {16, true, 0x10000}, .allocation = MemoryObject{MemoryObject::Kind::shared, 16}},
        {.block = {16, true, 0x20000},
         .allocation = MemoryObject{MemoryObject::Kind::device, 16, true, true,
                                    MemoryObject::Defect::freed, 0, 0}}};
    sample.arguments = {{"data", Argument::in_block(0, 128, 256),
                         MemoryObject{MemoryObject::Kind::sub_buffer, 256}},
                        {"picture", Argument::in_block(1, 0, 0)},
                        {"tile", Argument::local_memory(32)},
                        {"count", Argument::of(0xff00)}};
    return sample;
}

void write_sample_capture(const Path& path) {
    std::vector<uint8_t> bytes(4096);
    std::iota(bytes.begin(), bytes.end(), 0);
    std::vector<std::byte> marks(4096, mark::written);
    marks[5] = mark::unwritten;
    const Source source = source_at(bytes.data());
    Writer writer(path, sample_capture(),
                  {{source, source_at(marks.data())}, {source}, {source}, {}});
    writer.publish();
    std::vector<uint8_t> changed = bytes;
    changed[0] = 99;
    const auto place = [](std::vector<uint8_t>& block) {
        return reinterpret_cast<std::byte*>(block.data());
    };
    writer.add_result(
        std::array<std::byte*, 4>{place(changed), place(bytes), place(bytes), nullptr});
}

void read_whole_capture(const Path& path) {
    const Reader file(path);
    const Capture& read = file.capture();
    for (size_t index = 0; index < read.blocks.size(); ++index) {
        const Sink sink = [&](uint64_t offset, std::span<const std::byte> bytes) {
            if (offset + bytes.size() > read.blocks[index].block.size) {
                throw std::logic_error("a block's contents overrun it");
            }
        };
        file.read_before(index, sink);
        file.read_unwritten(index, sink);
        file.read_after(index, sink);
    }
    for (const EditableFile& editable : editable_files(read.recipe)) {
        if (contains(editable.name, "/") || editable.name.starts_with('.')) {
            throw std::logic_error("a name leads out of its folder");
        }
    }
    Recipe recipe = read.recipe;
    write_file(path.parent_path() / "edited.cl", "#include \"n.h\"\n");
    apply_edit(recipe, read.kernel, path.parent_path() / "edited.cl");
}

void capture_files(const std::string& input, const Path& scratch) {
    write_file(scratch / "fuzzed.launch", input);
    read_whole_capture(scratch / "fuzzed.launch");
}

void capture_descriptions(const std::string& input, const Path& scratch) {
    static const std::string sample = seed_for_captures(false, scratch);
    ContainerWriter container(scratch / "fuzzed.launch");
    // The sample's parts keep their places, which the seed's description names.
    container.file().append(std::string_view(sample).substr(container.file().size()));
    container.seal(container.add(input), 0);
    container.file().publish();
    read_whole_capture(scratch / "fuzzed.launch");
}

std::string seed_for_captures(bool is_description, const Path& scratch) {
    write_sample_capture(scratch / "sample.launch");
    const ContainerReader container(scratch / "sample.launch");
    return is_description ? container.text_of(container.description(), UINT64_MAX)
                          : read_file(scratch / "sample.launch");
}

} // namespace offload::fuzz
