/* Programs include this for what <hip/hip_runtime.h> has. */
#include <hip/hip_runtime.h>
