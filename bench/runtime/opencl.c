/* Runs a kernel of kernels.cl on the first OpenCL processor device, in the caller's memory. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <narrowfp/base.h>

#include <stdlib.h>

typedef struct job {
    cl_command_queue queue;
    cl_kernel kernel;
    size_t lanes[2], group[2];
} job;

/* Returns a job that lasts as long as the process, or NULL. Both arrays have lanes[0] * lanes[1]
 * floats, and lanes[0] is the kernel's last argument. */
NFP_API job *opencl_prepare(const char *source, const char *name, float *out, float *in,
                            const size_t lanes[2], const size_t group[2]);
NFP_API int opencl_run(const job *prepared);

job *opencl_prepare(const char *source, const char *name, float *out, float *in,
                    const size_t lanes[2], const size_t group[2])
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL) != CL_SUCCESS)
        return NULL;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL) != CL_SUCCESS)
        return NULL;
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    const size_t bytes = lanes[0] * lanes[1] * sizeof(float);
    float *const arrays[] = {out, in};
    for (cl_uint i = 0; i < 2; i++) {
        cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, arrays[i], NULL);
        clSetKernelArg(kernel, i, sizeof(cl_mem), &buffer);
    }
    clSetKernelArg(kernel, 2, sizeof(cl_uint), &(cl_uint){(cl_uint)lanes[0]});
    job *prepared = malloc(sizeof *prepared);
    if (prepared)
        *prepared = (job){clCreateCommandQueue(context, device, 0, NULL),
                          kernel,
                          {lanes[0], lanes[1]},
                          {group[0], group[1]}};
    return prepared;
}

int opencl_run(const job *prepared)
{
    const cl_int status = clEnqueueNDRangeKernel(prepared->queue, prepared->kernel, 2, NULL,
                                                 prepared->lanes, prepared->group, 0, NULL, NULL);
    return status == CL_SUCCESS ? clFinish(prepared->queue) : status;
}
