/* Knows nothing of MPI. After a pause it loads the library that it is given, and runs its main. */
#include <dlfcn.h>
#include <stddef.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    usleep(700000);
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*entry)(int, char **) = library ? (int (*)(int, char **))dlsym(library, "main") : NULL;
    return entry ? entry(argc - 1, argv + 1) : 2;
}
