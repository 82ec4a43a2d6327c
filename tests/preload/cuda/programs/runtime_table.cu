/* Lets NVIDIA's runtime make its look-ups, then prints the function pointers that it has stored:
 * their place in its data, the symbol if there is one, and the object that each points into. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static int print_pointers(dl_phdr_info *object, size_t, void *)
{
    if (*object->dlpi_name && !strstr(object->dlpi_name, "libcudart"))
        return 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        size_t end = segment->p_vaddr + segment->p_memsz;
        for (size_t offset = (segment->p_vaddr + 7) & ~7UL; offset + 8 <= end; offset += 8) {
            Dl_info place;
            if (dladdr(*(void **)(object->dlpi_addr + offset), &place))
                printf("%s+%zx %s %s\n", *object->dlpi_name ? "runtime" : "program", offset,
                       place.dli_sname ? place.dli_sname : "none", basename(place.dli_fname));
        }
    }
    return 0;
}

int main()
{
    cudaFree(nullptr);
    return dl_iterate_phdr(print_pointers, nullptr);
}
