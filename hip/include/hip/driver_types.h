/* Programs include this for what <hip/hip_runtime_api.h> has. */
#include <hip/hip_runtime_api.h>
