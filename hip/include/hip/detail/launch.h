/* What narrowfp-hipcc turns `kernel<<<...>>>(...)`, `extern __shared__` and `__launch_bounds__`
 * into, and HIP's other ways to launch. */
#ifndef NARROWFP_HIP_LAUNCH_H
#define NARROWFP_HIP_LAUNCH_H

#include <hip/detail/hooks.h>
#include <hip/detail/traits.h>

#include <utility>

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
/* clang-format off */
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...) \
    kernel<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__)
/* clang-format on */

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

#ifdef __OPTIMIZE__
#define NFP_HIP_FLATTEN __attribute__((flatten))
#else
#define NFP_HIP_FLATTEN
#endif

namespace narrowfp::hip {

template <class Lane>
NFP_HIP_FLATTEN void run_lanes(const void *erased)
{
    /* A local copy stays in registers while the kernel writes memory. */
    using held = std::conditional_t<std::is_trivially_copyable_v<Lane>, const Lane, const Lane &>;
    held lane = *static_cast<const Lane *>(erased);
    NFP_RUN_LANES(lane());
}

template <class Kernel, class... Arguments>
hipError_t launch(const nfp_hip_dispatch &dispatch, Kernel kernel, const Arguments &...arguments)
{
    const auto lane = [kernel, arguments...] { kernel(arguments...); };
    return nfp_hip_launch(&dispatch, run_lanes<given<decltype(lane)>>, &lane);
}

/* Stands for the parameters of a name that is no single function. */
struct unknown_parameters {
    unknown_parameters() = delete;
};

template <class... Parameters>
struct parameter_list {};

/* A launch that awaits its arguments. They are evaluated once, on the host. */
template <class Kernel, class Parameters>
struct launcher;

template <class Kernel, class... Parameters>
struct launcher<Kernel, parameter_list<Parameters...>> {
    nfp_hip_dispatch dispatch;
    Kernel kernel;

    /* For NULL, 0, {1, 2}, and objects that convert to a parameter's type. */
    void operator()(Parameters... arguments) const { launch(dispatch, kernel, arguments...); }

    /* Whether these arguments may reach lanes as they are, and choose the kernel there. */
    template <class... Arguments>
    static constexpr bool can_pass = std::is_invocable_v<const Kernel &, const Arguments &...> &&
                                     (std::is_copy_constructible_v<Arguments> && ...) &&
                                     ((std::is_trivially_copyable_v<Arguments> && ...) ||
                                      !std::is_invocable_v<void(Parameters...), Arguments &...>);

    /* For templates, overloads and default arguments. */
    template <class... Arguments, std::enable_if_t<can_pass<Arguments...>, int> = 0>
    void operator()(Arguments... arguments) const
    {
        launch(dispatch, kernel, arguments...);
    }
};

struct parameter_finder {
    template <class... Parameters>
    parameter_list<Parameters...> operator()(void (*)(Parameters...)) const;
};

template <class Finder>
auto parameters_from(Finder finder, int) -> decltype(finder(parameter_finder()));
template <class Finder>
parameter_list<unknown_parameters> parameters_from(Finder, long);

/* `finder` applies its argument to the kernel's name, and `kernel` calls that name. */
template <class Finder, class Kernel>
auto launch_by_name(const char *name, Finder finder, Kernel kernel, dim3 grid, dim3 block,
                    size_t shared_bytes = 0, hipStream_t stream = nullptr)
    -> launcher<Kernel, decltype(parameters_from(finder, 0))>
{
    return {{name, grid, block, shared_bytes, stream}, kernel};
}

template <class... Parameters>
launcher<void (*)(Parameters...), parameter_list<Parameters...>>
launch_by_pointer(const char *name, void (*kernel)(Parameters...), dim3 grid, dim3 block,
                  size_t shared_bytes = 0, hipStream_t stream = nullptr)
{
    return {{kernel ? name : nullptr, grid, block, shared_bytes, stream}, kernel};
}

template <class... Parameters, size_t... I>
hipError_t launch_packed(const nfp_hip_dispatch &dispatch, void (*kernel)(Parameters...),
                         void *const *arguments, std::index_sequence<I...>)
{
    if (sizeof...(I) > 0 && !arguments)
        return nfp_hip_result(hipErrorInvalidValue);
    return launch(dispatch, kernel, *static_cast<Parameters *>(arguments[I])...);
}

/* Initialises the reference that `extern __shared__ T name[]` becomes. */
struct dynamic_shared {
    template <class Array>
    operator Array &() const
    {
        return *static_cast<Array *>(nfp_dynamic_shared());
    }
};

/* A workgroup that is too large ends the launch before the kernel's first statement. */
inline void check_launch_bounds(unsigned max_lanes, unsigned = 0, unsigned = 0)
{
    if (blockDim.x * blockDim.y * blockDim.z > max_lanes)
        nfp_hip_refuse_bounds(max_lanes);
}

} // namespace narrowfp::hip

/* The kernel's type says how to read `arguments`, so narrowfp-hipcc removes a cast to `void *`. */
template <class... Parameters>
hipError_t hipLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **arguments,
                           size_t shared_bytes = 0, hipStream_t stream = nullptr)
{
    return narrowfp::hip::launch_packed(
        {kernel ? "(unnamed)" : nullptr, grid, block, shared_bytes, stream}, kernel, arguments,
        std::index_sequence_for<Parameters...>());
}

template <class... Parameters>
hipError_t hipLaunchCooperativeKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                      void **arguments, size_t shared_bytes = 0,
                                      hipStream_t stream = nullptr)
{
    return hipLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

#endif
