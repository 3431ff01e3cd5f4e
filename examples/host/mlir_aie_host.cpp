// A host as people write them for mlir-aie, with that project's test_utils names and XRT's C++ API.
// Only --cpu, which swaps the device for the CPU runtime, knows of narrowfp.
#include "test_utils.h"

#include "tanh_kernel.h"

#include <experimental/xrt_xclbin.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>

using test_utils::bfloat16_t;

namespace {

constexpr int ROWS = 32, COLUMNS = 48;

struct buffers {
    std::vector<std::uint32_t> instructions;
    std::vector<bfloat16_t> input, output;
    std::vector<char> trace;
};

void run_on_cpu(buffers &data, int runs)
{
    const tanh_job job = {data.instructions.data(), data.instructions.size(), data.input.data(),
                          data.output.data(),       data.input.size(),        data.trace.data(),
                          data.trace.size()};
    nfp_error error;
    for (int i = 0; i < runs; i++)
        if (run_tanh_on_cpu(&job, &error) != NFP_OK)
            throw std::runtime_error(error.message);
}

void run_on_device(buffers &data, int runs, const cxxopts::ParseResult &args,
                   const std::string &prefix)
{
    xrt::device device;
    xrt::kernel kernel;
    test_utils::init_xrt_load_kernel(device, kernel, args["verbosity"].as<int>(),
                                     args["xclbin"].as<std::string>(), prefix);

    const auto send = [&](const auto &host, xrtBufferFlags flags, int argument) {
        const std::size_t size = host.size() * sizeof host[0];
        xrt::bo buffer(device, std::max<std::size_t>(size, 1), flags, kernel.group_id(argument));
        std::copy_n(reinterpret_cast<const char *>(host.data()), size, buffer.map<char *>());
        buffer.sync(XCL_BO_SYNC_BO_TO_DEVICE);
        return buffer;
    };
    xrt::bo instructions = send(data.instructions, XRT_BO_FLAGS_CACHEABLE, INSTRUCTIONS);
    xrt::bo input = send(data.input, XRT_BO_FLAGS_HOST_ONLY, INPUT);
    xrt::bo output = send(data.output, XRT_BO_FLAGS_HOST_ONLY, OUTPUT);
    xrt::bo trace = send(data.trace, XRT_BO_FLAGS_HOST_ONLY, TRACE);

    const std::uint32_t opcode = RUN_OPCODE, count = data.instructions.size();
    for (int i = 0; i < runs; i++)
        kernel(opcode, instructions, count, input, output, trace).wait();

    output.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    trace.sync(XCL_BO_SYNC_BO_FROM_DEVICE);
    std::copy_n(output.map<bfloat16_t *>(), data.output.size(), data.output.begin());
    std::copy_n(trace.map<char *>(), data.trace.size(), data.trace.begin());
}

bool verify(const buffers &data)
{
    bool match = true;
    for (std::size_t i = 0; i < data.input.size(); i++)
        match &= test_utils::nearly_equal_bfloat16(
            data.output[i], test_utils::bfloat16_tanh(data.input[i]), 0.004F);
    std::cout << (match ? "PASS\n" : "FAIL\n");
    return match;
}

int test(const cxxopts::ParseResult &args)
{
    const std::string prefix = args.count("kernel") ? args["kernel"].as<std::string>() : "";
    if (args.count("which")) {
        const xrt::xclbin xclbin(args["xclbin"].as<std::string>());
        std::cout << test_utils::get_kernel_name(xclbin, prefix) << '\n';
        return 0;
    }

    buffers data;
    data.instructions = test_utils::load_instr_sequence(args["instr"].as<std::string>());
    std::cout << data.instructions.size() << " instructions\n";
    for (int i = 0; i < ROWS * COLUMNS; i++)
        data.input.push_back(test_utils::random_bfloat16_t(test_utils::bfloat16_from_float(8),
                                                           test_utils::bfloat16_from_float(-4)));
    data.output.resize(data.input.size());
    data.trace.resize(args["trace_sz"].as<int>());

    const int runs = args["warmup"].as<int>() + args["iters"].as<int>();
    if (args.count("cpu"))
        run_on_cpu(data, runs);
    else
        run_on_device(data, runs, args, prefix);

    test_utils::print_matrix(data.output, COLUMNS, 4, 4);
    if (!data.trace.empty())
        test_utils::write_out_trace(data.trace.data(), data.trace.size(),
                                    args["trace_file"].as<std::string>());
    return !args["verify"].as<bool>() || verify(data) ? 0 : 1;
}

} // namespace

int main(int argc, const char *argv[])
try {
    cxxopts::Options options("mlir_aie_host");
    test_utils::add_default_options(options);
    options.add_options()("cpu", "Run on the CPU runtime, not through XRT");
    options.add_options()("which", "Print the kernel's full name, and stop");
    cxxopts::ParseResult args;
    test_utils::parse_options(argc, argv, options, args);
    return test(args);
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
