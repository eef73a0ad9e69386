#pragma once

namespace sandpiper {

/// Sets the memory allocator up for the window's way of working. Call it before any thread starts.
void tuneAllocator();

} // namespace sandpiper
