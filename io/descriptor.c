#include "io/descriptor.h"

#include <errno.h>
#include <unistd.h>

bool descriptor_read(int descriptor, void *bytes, int64_t size, int64_t offset) {
    for (int64_t done = 0; done < size;) {
        ssize_t more = pread(descriptor, (char *)bytes + done, size - done, offset + done);
        if (more == 0)
            errno = ENODATA;
        if (more <= 0 && errno != EINTR)
            return false;
        done += more > 0 ? more : 0;
    }
    return true;
}

bool descriptor_write(int descriptor, const void *bytes, int64_t size, int64_t offset) {
    for (int64_t done = 0; done < size;) {
        ssize_t more = pwrite(descriptor, (const char *)bytes + done, size - done, offset + done);
        if (more < 0 && errno != EINTR)
            return false;
        done += more > 0 ? more : 0;
    }
    return true;
}

void descriptor_close(const int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
}
