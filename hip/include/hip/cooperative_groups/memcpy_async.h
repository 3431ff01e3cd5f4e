/* Programs include this for what <hip/hip_cooperative_groups.h> has. */
#include <hip/hip_cooperative_groups.h>
