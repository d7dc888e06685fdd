/* list-gpu-code FILE: what the fatbin reader finds in it, one kind of code to a line. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "binary/binary.h"

int main(int argc, char **argv)
{
    int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    if (fd < 0)
        return 2;
    const Binary *binary = binary_read(&(Blob){.fd = fd, .size = (uint64_t)lseek(fd, 0, SEEK_END)}, READ_OP);
    vec_each (codes, binary->fatbins)
        puts(replaced(gpu_codes_text(*codes), " ", "\n"));
    return binary->damage && puts(binary->damage);
}
