#include "views/shell/allocator.h"

#include "core/base/units.h"

#include <malloc.h>

namespace sandpiper {

void tuneAllocator()
{
    // Rows are made on many threads and freed on one. Left to itself, the allocator would keep half as much again.
    mallopt(M_ARENA_MAX, 4);
    mallopt(M_MMAP_THRESHOLD, 128 * kibibyte);
}

} // namespace sandpiper
