#include <narrowfp/xrt.h>

extern "C" {
#include "base/error.h"
}

#include <experimental/xrt_xclbin.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_kernel.h>
#if NFP_XRT_HW_CONTEXT
#include <xrt/xrt_hw_context.h>
#endif

#include <chrono>
#include <cstddef>
#include <cstring>
#include <fstream>
#include <iterator>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

// Members are destroyed from the last up, which is the order that XRT needs.
struct nfp_xrt_kernel {
    xrt::device device;
    xrt::kernel kernel;
    std::size_t argument_count = 0;
    std::map<int, xrt::bo> buffers;
    xrt::run run;
};

namespace {

// A failure that we diagnosed ourselves.
struct refusal : std::runtime_error {
    refusal(nfp_status why, const std::string &message) : std::runtime_error(message), status(why)
    {
    }
    nfp_status status;
};

// Runs `work`, and turns whatever it throws into an error that begins with `failure`.
template <typename Work>
nfp_status guarded(nfp_error *error, const char *failure, Work work)
{
    try {
        work();
        return NFP_OK;
    } catch (const refusal &reason) {
        return nfp_fail(error, reason.status, "%s", reason.what());
    } catch (const std::bad_alloc &) {
        return nfp_fail_memory(error);
    } catch (const std::exception &reason) {
        return nfp_fail(error, NFP_ERR_SYSTEM, "%s: %s", failure, reason.what());
    } catch (...) {
        return nfp_fail(error, NFP_ERR_SYSTEM, "%s", failure);
    }
}

// The lines are mlir-aie's, since people's scripts look for them.
void report(FILE *log, const std::string &line)
{
    if (log) {
        std::fprintf(log, "%s\n", line.c_str());
        std::fflush(log);
    }
}

// XRT follows the header's offsets without checking them, and would crash on a cut-off file.
bool is_whole(const std::vector<char> &bytes)
{
    const std::size_t size = bytes.size();
    if (size < sizeof(axlf))
        return false;
    const auto *top = reinterpret_cast<const axlf *>(bytes.data());
    const std::size_t table = offsetof(axlf, m_sections);
    const std::size_t count = top->m_header.m_numSections;
    if (top->m_header.m_length > size || count > (size - table) / sizeof(axlf_section_header))
        return false;
    const auto *sections = reinterpret_cast<const axlf_section_header *>(bytes.data() + table);
    for (std::size_t i = 0; i < count; i++)
        if (sections[i].m_sectionOffset > size ||
            sections[i].m_sectionSize > size - sections[i].m_sectionOffset)
            return false;
    return true;
}

xrt::xclbin read_xclbin(const char *path)
{
    if (!path)
        throw refusal(NFP_ERR_ARGUMENT, "no xclbin was named");
    const std::string name = path;
    std::ifstream file(name, std::ios::binary);
    if (!file)
        throw refusal(NFP_ERR_SYSTEM, "cannot open " + name + ": " + std::strerror(errno));
    const std::vector<char> bytes(std::istreambuf_iterator<char>(file), {});

    static const char magic[] = "xclbin2";
    if (bytes.size() < sizeof magic || std::memcmp(bytes.data(), magic, sizeof magic) != 0)
        throw refusal(NFP_ERR_CORRUPT, name + " is not an xclbin");
    if (!is_whole(bytes))
        throw refusal(NFP_ERR_CORRUPT, name + " is shorter than its header says");
    return xrt::xclbin(bytes);
}

xrt::xclbin::kernel find_kernel(const xrt::xclbin &xclbin, const char *prefix, FILE *log)
{
    const std::string wanted = prefix ? prefix : "";
    std::string names;
    for (const xrt::xclbin::kernel &kernel : xclbin.get_kernels()) {
        const std::string name = kernel.get_name();
        report(log, "Name: " + name);
        if (name.compare(0, wanted.size(), wanted) == 0)
            return kernel;
        names += (names.empty() ? "" : ", ") + name;
    }
    throw refusal(NFP_ERR_ARGUMENT,
                  "No kernel in the xclbin starts with '" + wanted +
                      "'. Available kernels: " + (names.empty() ? "(none)" : names));
}

char *name_for_caller(const xrt::xclbin::kernel &kernel)
{
    char *name = strdup(kernel.get_name().c_str());
    if (!name)
        throw std::bad_alloc();
    return name;
}

xrt::device open_device(unsigned index)
{
    try {
        return xrt::device(index);
    } catch (const std::exception &reason) {
        throw refusal(NFP_ERR_SYSTEM,
                      "XRT cannot open device " + std::to_string(index) + ": " + reason.what() +
                          ". XILINX_XRT must name the folder above XRT's lib; without hardware, "
                          "also set XCL_EMULATION_MODE=noop");
    }
}

std::unique_ptr<nfp_xrt_kernel> open_kernel(unsigned device, const char *path, const char *prefix,
                                            FILE *log)
{
    const xrt::xclbin xclbin = read_xclbin(path);
    report(log, std::string("Loading xclbin: ") + path);
    report(log, std::string("Kernel opcode: ") + (prefix ? prefix : ""));
    const xrt::xclbin::kernel found = find_kernel(xclbin, prefix, log);

    auto opened = std::make_unique<nfp_xrt_kernel>();
    opened->argument_count = found.get_num_args();
    opened->device = open_device(device);
    report(log, std::string("Registering xclbin: ") + path);
#if NFP_XRT_HW_CONTEXT
    const xrt::uuid id = opened->device.register_xclbin(xclbin);
    report(log, "Getting hardware context.");
    const xrt::hw_context context(opened->device, id);
    report(log, "Getting handle to kernel:" + found.get_name());
    opened->kernel = xrt::kernel(context, found.get_name());
#else
    const xrt::uuid id = opened->device.load_xclbin(xclbin);
    report(log, "Getting handle to kernel:" + found.get_name());
    opened->kernel = xrt::kernel(opened->device, id, found.get_name());
#endif
    return opened;
}

void check_argument(const nfp_xrt_kernel &kernel, int argument)
{
    if (argument < 0 || static_cast<std::size_t>(argument) >= kernel.argument_count)
        throw refusal(NFP_ERR_ARGUMENT, "there is no argument " + std::to_string(argument) +
                                            "; the kernel has " +
                                            std::to_string(kernel.argument_count));
}

xrtBufferFlags flags_for(nfp_xrt_memory memory)
{
    if (memory == NFP_XRT_CACHEABLE)
        return XRT_BO_FLAGS_CACHEABLE;
    return memory == NFP_XRT_HOST_ONLY ? XRT_BO_FLAGS_HOST_ONLY : XRT_BO_FLAGS_NONE;
}

void sync_buffers(nfp_xrt_kernel &kernel, xclBOSyncDirection direction)
{
    for (auto &argument : kernel.buffers)
        argument.second.sync(direction);
}

} // namespace

nfp_status nfp_xrt_find_kernel_in(char **name, const xrt::xclbin *xclbin, const char *prefix,
                                  FILE *log, nfp_error *error)
{
    return guarded(error, "XRT cannot list the kernels",
                   [&] { *name = name_for_caller(find_kernel(*xclbin, prefix, log)); });
}

nfp_status nfp_xrt_find_kernel(char **name, const char *xclbin, const char *prefix, FILE *log,
                               nfp_error *error)
{
    return guarded(error, "XRT cannot read the xclbin",
                   [&] { *name = name_for_caller(find_kernel(read_xclbin(xclbin), prefix, log)); });
}

nfp_status nfp_xrt_open_objects(xrt::device *opened, xrt::kernel *kernel, unsigned device,
                                const char *xclbin, const char *prefix, FILE *log, nfp_error *error)
{
    return guarded(error, "XRT cannot load the kernel", [&] {
        const auto both = open_kernel(device, xclbin, prefix, log);
        *kernel = both->kernel;
        *opened = both->device;
    });
}

nfp_status nfp_xrt_open(nfp_xrt_kernel **kernel, unsigned device, const char *xclbin,
                        const char *prefix, FILE *log, nfp_error *error)
{
    return guarded(error, "XRT cannot load the kernel", [&] {
        auto opened = open_kernel(device, xclbin, prefix, log);
        opened->run = xrt::run(opened->kernel);
        *kernel = opened.release();
    });
}

void nfp_xrt_close(nfp_xrt_kernel *kernel)
{
    delete kernel;
}

nfp_status nfp_xrt_set_buffer(void **data, nfp_xrt_kernel *kernel, int argument, size_t size,
                              nfp_xrt_memory memory, nfp_error *error)
{
    return guarded(error, "XRT cannot make the buffer", [&] {
        check_argument(*kernel, argument);
        // XRT has no empty buffers, but a host that traces nothing must still pass one.
        xrt::bo buffer(kernel->device, size ? size : 1, flags_for(memory),
                       kernel->kernel.group_id(argument));
        void *mapped = std::memset(buffer.map(), 0, size);
        kernel->run.set_arg(argument, buffer);
        kernel->buffers[argument] = buffer;
        *data = mapped;
    });
}

nfp_status nfp_xrt_set_scalar(nfp_xrt_kernel *kernel, int argument, const void *value, size_t size,
                              nfp_error *error)
{
    return guarded(error, "XRT cannot set the argument", [&] {
        check_argument(*kernel, argument);
        kernel->run.set_arg(argument, value, size);
    });
}

nfp_status nfp_xrt_run(double *seconds, nfp_xrt_kernel *kernel, unsigned timeout_ms,
                       nfp_error *error)
{
    return guarded(error, "XRT cannot run the kernel", [&] {
        sync_buffers(*kernel, XCL_BO_SYNC_BO_TO_DEVICE);
        const auto start = std::chrono::steady_clock::now();
        kernel->run.start();
        const ert_cmd_state state = kernel->run.wait(timeout_ms);
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        if (state != ERT_CMD_STATE_COMPLETED)
            throw refusal(NFP_ERR_SYSTEM, "the kernel did not complete: its ert_cmd_state is " +
                                              std::to_string(state));
        sync_buffers(*kernel, XCL_BO_SYNC_BO_FROM_DEVICE);
        if (seconds)
            *seconds = elapsed.count();
    });
}
