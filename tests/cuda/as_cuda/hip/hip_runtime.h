// The names of HIP that examples/kernels uses, in CUDA's terms.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp4.h>
#include <cuda_fp8.h>

#define hipDeviceProp_t cudaDeviceProp
#define hipDeviceSynchronize cudaDeviceSynchronize
#define hipError_t cudaError_t
#define hipFree cudaFree
#define hipGetDeviceProperties cudaGetDeviceProperties
#define hipGetErrorString cudaGetErrorString
#define hipGetLastError cudaGetLastError
#define hipMallocManaged cudaMallocManaged
#define hipMemcpyToSymbol cudaMemcpyToSymbol
#define hipMemset cudaMemset
#define hipSuccess cudaSuccess
#define HIP_SYMBOL(name) name

#define __hip_bfloat16 __nv_bfloat16
#define __hip_fp4x2_e2m1 __nv_fp4x2_e2m1
#define __hip_fp8_e4m3 __nv_fp8_e4m3

// In the examples, a lane that misses one of these never comes to another.
#define __ballot(...) __ballot_sync(~0U, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(~0U, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(~0U, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(~0U, __VA_ARGS__)
