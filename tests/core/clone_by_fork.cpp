// QProcess starts a child by clone() with memory shared, which ThreadSanitizer does not survive. In its build alone,
// this takes that function's place.

#ifdef __has_feature
#if __has_feature(thread_sanitizer)

#include <sys/syscall.h>
#include <unistd.h>

extern "C" int cloneByFork(int (*body)(void *), void *, int, void *argument, int *descriptor) __asm__("clone");

int cloneByFork(int (*body)(void *), void *, int, void *argument, int *descriptor)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(body(argument));
    if (child > 0)
        *descriptor = static_cast<int>(syscall(SYS_pidfd_open, child, 0));
    return child;
}

#endif
#endif
